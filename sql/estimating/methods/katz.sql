-- Katz backoff (Katz 1987).
-- One row: how much of an n-gram's count c it keeps, and how much it frees for the unseen words.
-- Reads: ngrams, and parameters/katz.sql. Feeds recipes/back_off.sql.
--
--   kept = d_c c for c <= k, and c above that
--
-- An order with no valid k has k = 0, and takes an absolute discount from every count instead.
select
    if(count <= $k, ($d::double[])[count] * count, count - coalesce($absolute_discount::double, 0)) as kept,
    count - kept as freed
from ngrams
