-- One row is an input row or file, with the input's other columns.
--
--   doc_id: The document's place in the corpus, from 0.
--   source_file: The input that it came from.
select _first_document + _document as doc_id, * exclude (_part, _document, _first_document)
from internal.stored('documents')
