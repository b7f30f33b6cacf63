-- A row is an n-gram h w, with its probability in the mixture.
-- Reads scores (p0, p1, ..): score(w|h) in each model, which is 0 if only other models know w.
--     p(h w) = sum over j of weight_j score_j(w|h)
select list_inner_product(list_value(*columns('^p\d+$')), $weights::double[]) as prob
from scores
