-- One row is a sentence of the corpus.
--
--   doc_id: Its document, in the view documents.
--   sentence_id: Its place in the whole corpus, from 0.
--   tokens: Its words as tokenized, without <s> and </s>, and before any became <unk>.
select _first_document + _document as doc_id, _first_sentence + sentence as sentence_id, tokens
from internal.stored('sentences')
