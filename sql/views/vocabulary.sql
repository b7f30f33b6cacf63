-- One row is a word that can be predicted: </s> and <unk> are among them, and <s> is not.
--
--   word_id: 0 for <unk> and 2 for </s>, then by falling count. Counting again may change it.
--   word: The token.
--   count: How often it occurs. For </s>, the number of sentences.
select word_id, word, count
from internal.stored('vocabulary')
where word_id != 1
