-- Simple Good-Turing (Gale and Sampson 1995).
-- One row: a count r that occurs at order n, with its smoothed count r_star_smoothed and the line behind it.
-- Reads: freq_of_freq (n, r, n_r), and its column `confidence` if it has one. The default is 1.96.
--
--   Z_r = 2 N_r / (t - q), where q and t are the counts that occur before and after r
--   ln Z_r = intercept + slope ln r, by least squares
--   y_r = r (1 + 1/r)^(slope + 1)           x_r = (r + 1) N_(r+1) / N_r
--   e_r = x_r, until x_r first comes within `confidence` deviations of y_r or has no N_(r+1); y_r from there on
--   r* = N (1 - p0) e_r / sum of N_r e_r     p0 = N_1 / N is the unseen mass, with N_1 kept within [0.5, N - 0.5]
--
-- With under two different counts, or a slope of -1 or more, the line is of no use and e_r = r.
with observed as (
    select n, r, n_r, coalesce(confidence, 1.96) as confidence
    from (from freq_of_freq union all by name select null::double as confidence where false)
),

averaged as (
    select
        *,
        coalesce(lag(r) over ascending, 0) as q,
        2 * n_r / (coalesce(lead(r) over ascending, 2 * r - q) - q) as z_r,
        if(lead(r) over ascending = r + 1, lead(n_r) over ascending / n_r, 0) as rho
    from observed
    window ascending as (partition by n order by r)
),

lines as (
    select
        n,
        sum(r * n_r)::double as total,
        least(greatest(coalesce(sum(n_r) filter (r = 1), 0), 0.5), total - 0.5) / total as unseen_mass,
        if(count(*) > 1, regr_intercept(ln(z_r), ln(r) order by r), null) as intercept,
        if(count(*) > 1, regr_slope(ln(z_r), ln(r) order by r), null) as slope,
        -- A slope of exactly -1 must not pass by a rounding error.
        coalesce(slope < -1 - 1e-9, false) as is_fitted
    from averaged
    group by n
),

estimates as (
    select
        *,
        (r + 1) * rho as x_r,
        if(is_fitted, r * pow(1 + 1 / r, slope + 1), r) as y_r,
        (r + 1) * sqrt(rho * (1 + rho) / n_r) as deviation,
        bool_or(not is_fitted or rho = 0 or abs(x_r - y_r) <= confidence * deviation)
            over (partition by n order by r) as uses_line
    from averaged
    inner join lines using (n)
),

scales as (
    select n, any_value(total * (1 - unseen_mass)) / sum(n_r * if(uses_line, y_r, x_r) order by r) as scale
    from estimates
    group by n
)

select
    n,
    r,
    n_r,
    x_r as r_star,
    scale * if(uses_line, y_r, x_r) as r_star_smoothed,
    unseen_mass,
    z_r,
    exp(intercept + slope * ln(r)) as z_r_fitted,
    intercept,
    slope,
    scale,
    is_fitted,
    uses_line
from estimates
inner join scales using (n)
order by n, r
