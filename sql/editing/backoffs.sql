-- A row is a context h, with the backoff that makes it sum to 1, given that h' does.
-- Reads contexts: the columns of context_sums.sql. $size is V, and a context with V rows never backs off.
--     B(h) = (1 - sum p(h w)) / (1 - sum score(w|h'))
-- Rounded input can leave either side at or below 0, hence the floor.
select
    case
        when row_count = $size then 1
        else greatest(1 - prob_sum, 1e-12) / greatest(1 - lower_sum, 1e-12)
    end as backoff
from contexts
