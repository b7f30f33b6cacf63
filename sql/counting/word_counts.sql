-- One row: a word of the corpus, and how often it occurs.
-- Reads: partial_counts, the same for each part of the corpus.
select
    word,
    sum(count)::bigint as count
from partial_counts
group by word
