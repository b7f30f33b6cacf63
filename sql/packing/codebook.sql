-- A row is a centre of the codebook for one order's log10 probabilities or backoff weights, as in KenLM.
-- Reads sorted_values (value), in rising order and with duplicates. Leaving out log 0 and $exact, there are M = $size.
-- With K = $bins, the value at position j, from 0, is in bin ((j + 1) K - 1) div M. A centre is the mean of its bin.
with numbered as (
    select
        value,
        row_number() over () - 1 as j
    from sorted_values
    where isfinite(value) and value <> $exact
)

select avg(value)::float as centre
from numbered
group by ((j + 1) * $bins::bigint - 1) // $size::bigint
