-- One row is a document: doc_id, and its value in the named column.
create macro documents_by(column_name) as table
from query('select doc_id, "' || replace(column_name, '"', '""') || '" as value from main.documents')
