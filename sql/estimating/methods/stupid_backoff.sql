-- Stupid backoff (Brants et al. 2007). These are scores: they do not sum to 1.
-- One row: the score of an n-gram h w, and the factor for backing off from h.
-- Reads: ngrams. Nothing is freed, so it needs no recipe.
--
--   S(w | h) = c(h w) / C(h) if h w was seen, else alpha S(w | h')
--
-- A word that was never seen gets backoff / V, which the first order makes alpha / N.
select
    count / context_count as prob,
    if($n = 1, $alpha * $vocabulary_size / context_count, $alpha) as backoff
from ngrams
