-- One row: the probability of an n-gram h w, and the backoff weight of its context h.
-- Reads: ngrams, with what the method kept and freed, those summed over the context, and P(w | h') of the order below.
--
--   gamma(h) = freed(h) / (kept(h) + freed(h))
--   P(w | h) = kept(h w) / (kept(h) + freed(h)) + gamma(h) P(w | h')
select
    context_freed / (context_kept + context_freed) as backoff,
    kept / (context_kept + context_freed) + backoff * lower_prob as prob
from ngrams
