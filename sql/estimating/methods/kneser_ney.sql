-- Interpolated Kneser-Ney (Kneser and Ney 1995): absolute discounting of adjusted counts.
-- One row: an n-gram, which frees the discount D of its adjusted count a.
-- Reads: ngrams, and parameters/discount.sql. Feeds recipes/interpolate.sql.
--
--   P(w | h) = (a(h w) - D + D T(h) P(w | h')) / A(h)
select
    adjusted_count - $discount as kept,
    $discount as freed
from ngrams
