-- One row: n_r, the number of n-grams of order n whose count is r, in a model of order $order.
-- Reads: counts_of_counts. With $adjusted, r is Kneser-Ney's adjusted count:
--
--   a(g) = c(g)      if g is full: of the top order, or starting with <s>
--        = N1+(. g)  otherwise: the number of different words seen before g
--
-- Imported counts with a cut-off may list no word before g, but there was at least one.
-- With $pooled, only the full n-grams count, and as one order.
with ngrams_by_count as (
    select *, n = $order or starts_sentence as is_full
    from counts_of_counts
    where n <= $order
)

select
    if($pooled, $order, n) as n,
    if(is_full or not $adjusted, count, greatest(continuation_count, 1)) as r,
    sum(ngrams)::bigint as n_r
from ngrams_by_count
where is_full or not $pooled
group by all
