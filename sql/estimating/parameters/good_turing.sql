-- One row: what methods/good_turing.sql needs to give r* for any count, and the count of an unseen n-gram.
-- Reads: simple_good_turing, of the full n-grams, and the number of their contexts, $full_contexts.
--
--   N0 = V (full contexts) - (full n-grams)        unseen_count = N p0 / N0
--
-- If N0 is 0 then p0 is 0, and the seen n-grams share all of N.
with summary as (
    select
        $vocabulary_size::hugeint * $full_contexts - sum(n_r) as n0,
        sum(r * n_r) as total,
        coalesce(sum(n_r) filter (r = 1), 0) as n1,
        min(r) as least_count,
        coalesce(list(r_star_smoothed order by r) filter (not uses_line), []) as r_star,
        any_value(columns(['unseen_mass', 'intercept', 'slope', 'scale', 'is_fitted']))
    from simple_good_turing
)

select
    null as n,
    $confidence as confidence,
    least_count,
    [r / if(n0 = 0, 1 - unseen_mass, 1) for r in r_star] as r_star,
    scale / if(n0 = 0, 1 - unseen_mass, 1) as scale,
    if(is_fitted, intercept, null) as intercept,
    if(is_fitted, slope, -1) as slope,
    if(n0 = 0, 0, unseen_mass) as unseen_mass,
    if(n0 = 0, 1, total * unseen_mass / n0) as unseen_count,
    concat_ws(
        '; ',
        if(is_fitted, null, 'the counts of counts fit no line steeper than -1, so counts are only scaled'),
        if(n0 > 0 and n1 in (0, total), format('N1={} of N={}, so N1 is moved by 0.5', n1, total), null)
    ) as fallback
from summary
