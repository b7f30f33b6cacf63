-- One row: an n-gram's counts. Orders are counted from the highest down, each from the one above.
-- Reads: ngrams, whose `sources` list has
--   for a full n-gram (of the top order, or starting with <s>): a 1 for each time it occurs;
--   for any other n-gram g: c(x g) for each word x that was seen before it.
--
--   c(g) = sum over x of c(x g)         N1+(. g) = the number of such x
select
    list_sum(sources)::bigint as count,
    if(is_full, 0, len(sources)) as continuation_count
from ngrams
