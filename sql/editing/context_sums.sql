-- A row is a context h, with sums over its rows h w. Checking, pruning and renormalizing all start from these.
-- Reads ngrams (context, prob, lower_score): a number for h, then p(h w) and score(w|h').
select
    count(*) as row_count,
    fsum(prob) as prob_sum,
    fsum(lower_score) as lower_sum,
    min(prob) as least_prob
from ngrams
group by context
order by context
