-- One row: the discount of one order, for absolute discounting and Kneser-Ney.
-- Reads: freq_of_freq, and $discount, a list by order, if the user gave one.
--
--   D = N1 / (N1 + 2 N2), or 0.5 if either is 0
with small_counts as (
    select
        n,
        ($discount::double[])[n] as given,
        coalesce(sum(n_r) filter (r = 1), 0) as n1,
        coalesce(sum(n_r) filter (r = 2), 0) as n2
    from freq_of_freq
    group by n
)

select
    n,
    coalesce(given, if(n1 > 0 and n2 > 0, n1 / (n1 + 2 * n2), 0.5)) as discount,
    if(
        given is not null or (n1 > 0 and n2 > 0),
        null,
        format('N1={}, N2={} give no valid discount, so it is 0.5', n1, n2)
    ) as fallback
from small_counts
order by n
