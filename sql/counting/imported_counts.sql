-- One row: an imported n-gram's counts. Cut-offs are common, so a count is as given, never summed from above.
-- Reads: ngrams, whose `sources` list has each count given for the n-gram g, and a 0 for each longer n-gram x g.
select
    list_sum(sources)::bigint as count,
    len(list_filter(sources, lambda given: given = 0)) as continuation_count
from ngrams
