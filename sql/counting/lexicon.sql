-- One row: a word and its id, in the byte order of the words, for binary search.
-- Reads: vocabulary.
select word, word_id from vocabulary order by word
