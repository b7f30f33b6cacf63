-- One row is a point of Zipf's curve for an order: the count of the n-gram at a rank. Reads freq_of_freq.
-- Each count is drawn at the middle of the ranks that share it, and points too close to tell apart are left out.
with ranked as (
    select n, r as count, sum(n_r) over (partition by n order by r desc) - (n_r - 1) / 2 as rank
    from freq_of_freq
)

select n, arg_min(count, rank) as count, min(rank) as rank
from ranked
group by n, round(25 * log10(rank))
order by n, rank
