-- One row: the three discounts of one order (Chen and Goodman 1998).
-- Reads: freq_of_freq, of adjusted counts, and $discounts if the user gave them.
--
--   Y = N1 / (N1 + 2 N2)        Dj = j - (j + 1) Y N(j+1) / Nj
--
-- An order falls back to 0.5, 1 and 1.5 unless each Dj is defined and positive, which is decided in integers.
with small_counts as (
    select
        n,
        $discounts::double[] as given,
        coalesce(sum(n_r) filter (r = 1), 0) as n1,
        coalesce(sum(n_r) filter (r = 2), 0) as n2,
        coalesce(sum(n_r) filter (r = 3), 0) as n3,
        coalesce(sum(n_r) filter (r = 4), 0) as n4
    from freq_of_freq
    group by n
),

judged as (
    select
        *,
        n1 / (n1 + 2 * n2) as y,
        n1 > 0
        and 2 * n2 * (n1 + 2 * n2) > 3 * n1 * n3
        and 3 * n3 * (n1 + 2 * n2) > 4 * n1 * n4 as is_valid
    from small_counts
)

select
    n,
    coalesce(given[1], if(is_valid, 1 - 2 * y * n2 / n1, 0.5)) as d1,
    coalesce(given[2], if(is_valid, 2 - 3 * y * n3 / n2, 1.0)) as d2,
    coalesce(given[3], if(is_valid, 3 - 4 * y * n4 / n3, 1.5)) as d3,
    if(
        is_valid or given is not null,
        null,
        format('N1={}, N2={}, N3={}, N4={} give no valid discounts, so they are 0.5, 1 and 1.5', n1, n2, n3, n4)
    ) as fallback
from judged
order by n
