-- Modified Kneser-Ney (Chen and Goodman 1998), as KenLM's lmplz computes it.
-- One row: how much of an n-gram's adjusted count a it keeps, and how much it frees for the order below.
-- Reads: ngrams, and the discounts of parameters/modified_kneser_ney.sql. Feeds recipes/interpolate.sql.
--
--   D(a) = D1, D2 or D3, for a = 1, 2, or 3 and more
select
    case adjusted_count when 1 then $d1 when 2 then $d2 else $d3 end as freed,
    adjusted_count - freed as kept
from ngrams
