-- Witten-Bell (Witten and Bell 1991).
-- One row: an n-gram, which keeps its count and adds 1 for the time that it was new.
-- Reads: ngrams. Feeds recipes/interpolate.sql.
--
--   P(w | h) = (c(h w) + T(h) P(w | h')) / (C(h) + T(h))
select
    count::double as kept,
    1::double as freed
from ngrams
