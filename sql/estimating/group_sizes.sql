-- One row: a value of the column that groups the documents, as it is and as text, and its share of the documents.
-- Reads: keyed_documents, whose `group_key` is a struct of that one column.
select
    min(value) as value,
    value::varchar as label,
    count(*) / sum(count(*)) over () as share,
    count(*) over () as all_groups
from (select unnest(group_key) from keyed_documents) as keys (value)
group by label
order by min(value) nulls last, label
