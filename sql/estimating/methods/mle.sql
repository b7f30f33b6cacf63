-- Maximum likelihood.
-- One row: an n-gram, which keeps its whole count and frees none.
-- Reads: ngrams. Feeds recipes/interpolate.sql.
--
--   P(w | h) = c(h w) / C(h)
select
    count::double as kept,
    0::double as freed
from ngrams
