-- One row is an n-gram of a model. A context's rows leave out its unseen words, so they do not sum to 1:
-- the macros prob and predict back off for those.
--
--   model: The model's name.
--   n: The order: how many words the n-gram has.
--   wN: A word; w1 is the first. NULL past n, so join on ngram.
--   ngram: The words, joined by spaces.
--   prob: The conditional probability of the last word, given the words before it.
--   log10_prob: Its logarithm; -inf for 0.
select model, n, columns('^w\d+$'), concat_ws(' ', *columns('^w\d+$')) as ngram, prob, log10(prob) as log10_prob
from internal.stored('all_probabilities')
