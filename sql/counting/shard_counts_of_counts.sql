-- One row: how many of a shard's n-grams of order $n have one pair of counts.
-- Reads: ngrams.
select
    $n::integer as n,
    starts_sentence,
    count,
    continuation_count,
    count(*) as ngrams
from ngrams
group by starts_sentence, count, continuation_count
