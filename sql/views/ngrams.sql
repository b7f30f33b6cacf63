-- One row is an n-gram that occurs in the corpus.
--
--   n: The order: how many words the n-gram has.
--   wN: A word; w1 is the first. NULL past n, so join on ngram.
--   ngram: The words, joined by spaces.
--   count: How often it occurs. <s> is never predicted, so it has no unigram row.
--   continuation_count: How many different words come before it. NULL at the top order and if it starts with <s>.
--   relative_frequency: Its share of all the words that follow its first n - 1 words: the maximum-likelihood estimate.
--   has_marker: Whether it starts with <s> or ends with </s>.
select * exclude (_group)
from internal.ngrams_of('')
