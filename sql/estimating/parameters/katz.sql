-- One row: the threshold k of one order, and its discount ratios d_1 .. d_k (Katz 1987).
-- Reads: freq_of_freq, and the threshold $k that was asked for.
--
--   A = (k + 1) N(k+1) / N1        s_r = (r + 1) N(r+1) / (r Nr)        d_r = (s_r - A) / (1 - A)
--
-- A threshold is valid if A < s_r < 1 for every r up to it, which is decided in integers. The largest valid one
-- up to $k is used. If there is none, every count loses 0.5.
with masses as (
    -- r Nr: how many tokens belong to the n-grams seen r times.
    select n, r, coalesce(r * n_r::hugeint, 0) as mass
    from (select distinct n from freq_of_freq)
    cross join generate_series(1, $k + 1) as counts (r)
    left join freq_of_freq using (n, r)
),

by_order as (
    select n, list(mass order by r) as m from masses group by n
),

chosen as (
    select
        n,
        m,
        coalesce(
            max(k) filter (
                m[k + 1] > 0
                and list_bool_and([m[k + 1] * m[r] < m[r + 1] * m[1] and m[r + 1] < m[r] for r in range(1, k + 1)])
            ),
            0
        ) as threshold
    from by_order
    cross join generate_series(1, $k) as thresholds (k)
    group by n, m
)

select
    n,
    threshold as k,
    [(m[r + 1] / m[r] - m[threshold + 1] / m[1]) / (1 - m[threshold + 1] / m[1]) for r in range(1, threshold + 1)] as d,
    if(threshold = 0, 0.5, null)::double as absolute_discount,
    case
        when threshold = 0
            then format('N1={}, N2={} and those after give no valid k, so each count loses 0.5', m[1], m[2] // 2)
        when threshold < $k
            then format('k={} gives no valid discounts, so k is {}', $k, threshold)
    end as fallback
from chosen
order by n
