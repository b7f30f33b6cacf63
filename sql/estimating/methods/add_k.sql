-- Add-k smoothing. Add-one is k = 1.
-- One row: the weight of a seen n-gram, and that of each unseen one beside it.
-- Reads: ngrams. Feeds recipes/pseudo_counts.sql.
--
--   P(w | h) = (c(h w) + k) / (C(h) + k V)
select
    count + $k as kept,
    $k as unseen
from ngrams
