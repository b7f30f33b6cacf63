-- Modified Kneser-Ney tuned on held-out text, first step.
-- One row: what an n-gram's counts say beyond its adjusted count a.
-- Reads: ngrams. Feeds tuned_kneser_ney.sql, at this order and, as lower_root_share, at the next.
--
--   repeats = sqrt(a c) - a, which is above 0 if the n-gram has recurred after the same word
--   root_share = sqrt(a(h w) / A(h))
select
    (adjusted_count = 1)::double as singletons,
    sqrt(adjusted_count::double * greatest(count, adjusted_count)) - adjusted_count as repeats,
    sqrt(adjusted_count / context_adjusted_count) as root_share
from ngrams
