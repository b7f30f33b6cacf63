-- One row is a count that occurs at an order, with Simple Good-Turing's estimate for it.
--
--   n: The order.
--   r: A count.
--   n_r: How many different n-grams occur exactly r times.
--   r_star: The raw adjusted count, (r + 1) N(r + 1) / N(r).
--   r_star_smoothed: The smoothed adjusted count, scaled to leave the unseen mass.
--   unseen_mass: N(1) / N: the chance that the next n-gram is a new one.
--   z_r: n_r, averaged over the gap to the neighbouring counts.
--   z_r_fitted: The straight line through z_r on logarithmic axes.
--   slope: That line's slope.
--   uses_line: Whether the estimate comes from the line, not from r_star.
with freq_of_freq as (
    from main.freq_of_freq
)

select n, r, n_r, r_star, r_star_smoothed, unseen_mass, z_r, z_r_fitted, slope, uses_line
from internal.stored('simple_good_turing')
