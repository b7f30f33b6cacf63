-- One row: n_r, the number of n-grams of order n whose adjusted count is r, in a model of order $order.
-- Reads: counts_of_counts.
--
--   a(g) = c(g)      if g is full: of the top order, or starting with <s>
--        = N1+(. g)  otherwise: the number of different words seen before g
--
-- Imported counts with a cut-off may list no word before g, but there was at least one.
select
    n,
    if(n = $order or starts_sentence, count, greatest(continuation_count, 1)) as r,
    sum(ngrams)::bigint as n_r
from counts_of_counts
where n <= $order
group by all
