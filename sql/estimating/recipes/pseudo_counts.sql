-- One row: the probability of a full n-gram h w, and the backoff weight that turns 1/V into that of an unseen one.
-- Reads: ngrams, with the weights that the method gave to seen and unseen n-grams, and sums over the context.
--
--   Z(h) = kept(h) + (V - T(h)) unseen
--   P(w | h) = kept(h w) / Z(h)          bow(h) = V unseen / Z(h)
select
    kept / total as prob,
    $vocabulary_size * unseen / total as backoff
from (
    select *, context_kept + ($vocabulary_size - context_types) * unseen as total
    from ngrams
)
