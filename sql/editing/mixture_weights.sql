-- The row is one round of EM: the mean log10 probability of held-out text under $weights, and better weights.
-- Reads scores (p0, p1, ..): each token's probability in each model. Tokens that every model gives 0 are left out.
--     new weight_j = weight_j * mean of (p_j / mixture), and `gains` lists those means
with mixed as (
    select
        *,
        list_inner_product(list_value(*columns('^p\d+$')), $weights::double[]) as mixture
    from scores
),

means as (
    select
        avg(log(mixture)) as log10_prob,
        avg(columns('^p\d+$') / mixture) as '\0'
    from mixed
    where mixture > 0
)

select
    log10_prob,
    list_value(*columns('^p\d+$')) as gains
from means
