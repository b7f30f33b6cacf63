-- Absolute discounting (Ney, Essen and Kneser 1994).
-- One row: an n-gram, which frees the discount D of its count.
-- Reads: ngrams, and parameters/discount.sql. Feeds recipes/interpolate.sql.
--
--   P(w | h) = (c(h w) - D + D T(h) P(w | h')) / C(h)
select
    count - $discount as kept,
    $discount as freed
from ngrams
