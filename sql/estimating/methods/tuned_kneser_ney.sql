-- Modified Kneser-Ney, tuned on held-out text.
-- One row: what an n-gram h w keeps and frees, once its context has rescaled the discounts.
-- Reads: ngrams, with the terms and weights of ngramdb/estimating/tuning.py. Feeds recipes/interpolate.sql.
--
--   freed = W_freed D(a)
--   kept  = (a - D(a)) (W_singleton if a = 1)  +  W_repeats (sqrt(a c) - a)  +  W_share sqrt(a(h' w) / A(h'))
--
-- Each weight belongs to the context: ln W = bias + the sum of power * ln(statistic of h), with fitted powers.
select
    freed_weight * discount as freed,
    if(singletons, singleton_weight, 1) * (adjusted_count - discount)
    + repeats_weight * repeats
    + share_weight * lower_root_share as kept
from (
    select *, case adjusted_count when 1 then $d1 when 2 then $d2 else $d3 end as discount
    from ngrams
)
