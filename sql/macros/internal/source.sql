-- A setting, or the text of a query over the files, of the corpus or of one model.
-- Reads internal.sources(), the JSON that ngramdb/catalog/sources.py derives from the manifest.
create macro source(name, owner := '') as coalesce(
    json_extract_string(internal.sources(), name || '_' || hex(owner)),
    error(
        case
            when json_exists(internal.sources(), 'order_' || hex(owner))
                then 'the counts that the model ' || owner || ' was estimated from are not in the database'
            else 'there is no model named ''' || coalesce(owner, 'NULL') || ''': the view models lists them'
        end
    )
)
