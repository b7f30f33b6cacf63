-- Linear interpolation (Jelinek and Mercer 1980).
-- One row: an n-gram, which keeps the share mu of its count.
-- Reads: ngrams, and parameters/interpolation.sql. Feeds recipes/interpolate.sql.
--
--   P(w | h) = mu c(h w) / C(h) + (1 - mu) P(w | h')
select
    $mu * count as kept,
    (1 - $mu) * count as freed
from ngrams
