-- Linear interpolation with weights that depend on how often the context was seen.
-- One row: an n-gram, which keeps the share mu(h) of its count.
-- Reads: ngrams, and weights fitted to held-out text. Feeds recipes/interpolate.sql.
--
--   mu(h) = the weight of bucket b, where 2^(b-1) <= C(h) < 2^b; past the last bucket, the order's own weight
select
    coalesce(($mu_bucket::double[])[floor(log2(context_count))::integer + 1], $mu) * count as kept,
    count - kept as freed
from ngrams
