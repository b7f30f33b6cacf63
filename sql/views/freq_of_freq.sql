-- One row is a count that occurs at an order. The view good_turing has the smoothed estimates.
--
--   n: The order.
--   r: A count.
--   n_r: How many different n-grams occur exactly r times.
--   r_star: Good-Turing's raw adjusted count, (r + 1) N(r + 1) / N(r). It is 0 where no n-gram occurs r + 1 times.
with frequencies as (
    select n::integer as n, count as r, sum(ngrams)::bigint as n_r
    from internal.stored('counts_of_counts')
    where count > 0
    group by n, count
)

select this.n, this.r, this.n_r, (this.r + 1) * coalesce(following.n_r, 0) / this.n_r as r_star
from frequencies as this
left join frequencies as following on this.n = following.n and this.r + 1 = following.r
order by this.n, this.r
