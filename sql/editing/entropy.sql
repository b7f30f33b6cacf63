-- A row is an n-gram h w, with the relative entropy that removing it alone would add (Stolcke 1998).
-- Reads ngrams: prob p, lower_score q, history_prob P(h), and its context's columns of context_sums.sql.
-- With num = 1 - sum p and den = 1 - sum q, the backoff goes from B = num / den to B2 = (num + p) / (den + q):
--     delta = P(h) (p ln(p / (B2 q)) + num ln(B / B2))
-- In a context with all V = $size rows, one removal costs nothing but several do, so its rows go last.
with left_over as (
    select
        *,
        greatest(1 - prob_sum, 1e-12) as num,
        greatest(1 - lower_sum, 1e-12) as den,
        (num + prob) / (den + lower_score) as new_backoff
    from ngrams
)

select
    case
        when row_count = $size then 'infinity'::double
        else history_prob * (prob * ln(prob / (new_backoff * lower_score)) + num * ln(num / den / new_backoff))
    end as delta
from left_over
