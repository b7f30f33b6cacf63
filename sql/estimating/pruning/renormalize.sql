-- Count pruning of a method that backs off, second step.
-- One row: an n-gram h w and the new backoff weight of h. A dropped n-gram gets what backing off now gives it.
-- Reads: ngrams, with survivors.sql summed over the context.
--
--   bow(h) = (1 - sum of P(w | h)) / (1 - sum of P(w | h')), over the surviving n-grams h w
select
    if(is_dropped, renormalized * lower_prob, prob) as prob,
    renormalized as backoff
from (
    select
        *,
        if(
            context_survivors = $vocabulary_size,
            1,
            greatest(1 - context_surviving_prob, 1e-12) / greatest(1 - context_surviving_lower_prob, 1e-12)
        ) as renormalized
    from ngrams
)
