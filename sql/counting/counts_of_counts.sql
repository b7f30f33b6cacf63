-- One row: how many n-grams of one order have one pair of counts. Every frequency-of-frequency table is a sum of these.
-- Reads: partial_counts, the same for each shard.
select
    n,
    starts_sentence,
    count,
    continuation_count,
    sum(ngrams)::bigint as ngrams
from partial_counts
group by all
order by all
