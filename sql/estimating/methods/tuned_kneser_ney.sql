-- Modified Kneser-Ney tuned on held-out text, second step.
-- One row: what an n-gram keeps and frees, once its context has rescaled the discounts.
-- Reads: ngrams, with tuned_kneser_ney_terms.sql and the four weights of the context. Feeds recipes/interpolate.sql.
--
--   freed = W_freed D(a)
--   kept = (a - D(a)) (W_singleton if a = 1) + W_repeats repeats + W_share root_share(h' w)
--
-- Each weight is a product of fitted powers of the context's statistics: see ngramdb/estimating/context_weights.py.
select
    freed_weight * case adjusted_count when 1 then $d1 when 2 then $d2 else $d3 end as freed,
    case adjusted_count when 1 then singleton_weight * (1 - $d1) when 2 then 2 - $d2 else adjusted_count - $d3 end
    + repeats_weight * repeats
    + share_weight * lower_root_share as kept
from ngrams
