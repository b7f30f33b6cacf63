-- One row: a group of documents, with its number and the values of the columns that make it.
-- Reads: keyed_documents, whose `group_key` is a struct of those columns.
select
    (row_number() over (order by group_key) - 1)::integer as _group,
    unnest(group_key)
from (select distinct group_key from keyed_documents)
order by _group
