-- One row: a document and the number of its group, as in groups.sql.
-- Reads: keyed_documents.
select
    doc_id,
    (dense_rank() over (order by group_key) - 1)::integer as _group
from keyed_documents
