-- One row: the counts of an n-gram g below the top order. Each order is counted from the one above.
-- Reads: ngrams, whose `sources` list has c(x g) for each word x that was seen before g.
-- No word comes before <s>: the list of an n-gram that starts a sentence has a 1 for each time it occurs.
--
--   c(g) = sum over x of c(x g)         N1+(. g) = the number of such x
select
    list_sum(sources)::bigint as count,
    if(starts_sentence, 0, len(sources)) as continuation_count
from ngrams
