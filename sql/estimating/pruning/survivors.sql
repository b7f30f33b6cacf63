-- Count pruning of a method that backs off, first step.
-- One row: what an n-gram adds to its context's sums if it is not dropped.
-- Reads: ngrams, with their probabilities. Feeds renormalize.sql.
select
    if(is_dropped, 0, 1)::double as survivors,
    if(is_dropped, 0, prob) as surviving_prob,
    if(is_dropped, 0, lower_prob) as surviving_lower_prob
from ngrams
