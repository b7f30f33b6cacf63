-- Simple Good-Turing, over all full n-grams as one population.
-- One row: the weight r* of an n-gram seen r times, and that of each unseen one beside it.
-- Reads: ngrams, and parameters/good_turing.sql. Feeds recipes/pseudo_counts.sql.
--
--   r* = the listed value for the lowest counts, and scale r (1 + 1/r)^(slope + 1) above them
select
    coalesce(
        ($r_star::double[])[count - $least_count + 1],
        $scale * count * pow(1 + 1 / count, $slope + 1)
    ) as kept,
    $unseen_count as unseen
from ngrams
