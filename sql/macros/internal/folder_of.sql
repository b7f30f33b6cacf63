-- For catalog.duckdb: the folder that holds a file of the database, as a glob that is empty or ends in a slash.
-- File names are unique across databases, so whichever folder has the file is the right one. It tries:
--   the folders in the variable ngramdb_folders;
--   that of the open database file, beside which DuckDB keeps its temporary files;
--   the one that the catalog was written in.
-- SQL has no test for a file, but planning a query that reads a missing one reports an I/O error.
create macro folder_of(file, written_in) as coalesce(
    [
        pattern
        for pattern in [
            regexp_replace(folder, '[*?[]', '[\0]', 'g')
            for folder in
                [given || '/' for given in coalesce(getvariable('ngramdb_folders')::varchar[], [])]
                || [regexp_replace(current_setting('temp_directory'), '[^/\\]*$', ''), written_in]
        ]
        if json_serialize_plan('from parquet_schema(''' || replace(pattern || file, '''', '''''') || ''')')
            not like '%"error_type":"io"%'
    ][1],
    error(
        'cannot find ' || written_in || file || '. If the database has moved, run: '
        || 'set variable ngramdb_folders = [''its new folder'']. If it has changed, open its catalog again'
    )
)
