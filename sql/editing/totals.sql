-- A row is a context h, with S(h), the sum of score(w|h) over the whole vocabulary. Negative terms make it NaN.
-- Reads contexts: the columns of context_sums.sql, the backoff B(h), and lower_total, which is S(h').
-- The words without a row share what the rows leave of S(h'):
--     S(h) = sum p(h w) + B(h) (S(h') - sum score(w|h'))
select
    case
        when least_prob < 0 or backoff < 0 then 'nan'::double
        else prob_sum + backoff * (lower_total - lower_sum)
    end as total
from contexts
