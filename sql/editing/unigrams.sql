-- A row is a word of a pruned or mixed model.
-- Reads unigrams (w, prob). Those of an ARPA file miss 1 by their rounding, which backoffs would magnify.
--     p(w) = prob / sum prob, unless the sum is 1 already
with total as (
    select fsum(prob) as total from unigrams
)

select
    w,
    case when abs(total - 1) > 1e-13 then prob / total else prob end as prob
from unigrams
cross join total
order by w
