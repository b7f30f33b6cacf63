-- One row is a count r of an order, with the fitted line. Reads good_turing. Points too close together are left out.
select n, r, n_r, z_r, z_r_fitted
from good_turing
qualify r = min(r) over (partition by n, round(25 * log10(r)))
order by n, r
