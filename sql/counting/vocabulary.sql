-- One row: a word and its id. The markers come first; then ids go by falling count, ties by word.
-- Reads: word_counts, and listed_words if $is_listed. Every word left out is counted as <unk>.
with candidates as (
    select word, count from word_counts where not $is_listed and count >= $min_count
    union all
    select word, coalesce(count, 0) as count
    from (select distinct word from listed_words)
    left join word_counts using (word)
),

kept as materialized (
    select
        (row_number() over (order by count desc, word) + 2)::integer as word_id,
        word,
        count
    from candidates
    where word not in ('<unk>', '<s>', '</s>')
    qualify word_id - 2 <= $max_size
)

select 0 as word_id, '<unk>' as word, ($word_total - coalesce(sum(count), 0))::bigint as count from kept
union all
select 1, '<s>', $sentence_total
union all
select 2, '</s>', $sentence_total
union all
from kept
order by word_id
