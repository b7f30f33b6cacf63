-- One row is an n-gram that occurs in one group of documents, after the columns that count --by grouped them by.
--
--   n: The order: how many words the n-gram has.
--   wN: A word; w1 is the first. NULL past n, so join on ngram.
--   ngram: The words, joined by spaces.
--   count: How often it occurs in the group.
--   continuation_count: How many different words come before it there. NULL at the top order and after <s>.
--   relative_frequency: Its share of the words that follow its first n - 1 words in the group.
--   has_marker: Whether it starts with <s> or ends with </s>.
select * exclude (_group)
from internal.stored('groups')
inner join internal.ngrams_of('group_') using (_group)
