-- One row: the recursive weight mu of one order, and the flat weight lambda that it comes to.
-- Reads: $mu, a list by order, or the flat $weights of the uniform distribution and then of each order.
--
--   mu_n = lambda_n / (lambda_0 + .. + lambda_n)        lambda_n = mu_n (1 - mu_(n+1)) (1 - mu_(n+2)) ..
--
-- Flat weights that leave out the uniform distribution would give unseen words nothing, so it gets a millionth.
with flat as (
    select
        len($weights::double[]) = $order as lacks_uniform,
        if(lacks_uniform, list_prepend(1e-6, $weights::double[]), $weights::double[]) as weights
)

select
    n,
    coalesce(weights[n + 1] / list_sum(weights[:n + 1]), ($mu::double[])[n], 0.5) as mu,
    mu * coalesce(product(1 - mu) over (order by n rows between 1 following and unbounded following), 1) as weight,
    if(lacks_uniform and n = 1, 'the weights leave nothing for unseen words, so 1/V gets 0.000001', null) as fallback
from flat
cross join generate_series(1, $order) as orders (n)
order by n
