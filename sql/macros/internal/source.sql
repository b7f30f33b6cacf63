-- A setting, or the text of a query over the files, of the corpus or of one model; NULL if there is none.
-- Reads internal.sources(), the JSON that ngramdb/catalog/sources.py derives from the manifest.
-- It raises no error, since that would keep DuckDB from folding it to a constant.
create macro source(name, owner := '') as json_extract_string(internal.sources(), name || '_' || hex(owner))
