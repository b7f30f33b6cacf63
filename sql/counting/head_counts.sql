-- One row: a word that follows a head's context, and that n-gram's counts.
-- Reads: partial_counts, from the shards below the head. They hold different words x, so both counts add up.
select
    w,
    sum(count)::bigint as count,
    sum(continuation_count)::bigint as continuation_count
from partial_counts
group by w
order by w
