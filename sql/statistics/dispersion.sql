-- How evenly words are spread over the documents, or over the values of one of their columns; most frequent first.
-- One row is a word: count, document_frequency (the parts that hold it), document_share, and dp, which runs from
-- 0 for a word spread as the text is, towards 1 for a word confined to a small part. With a word, only its row.
--
--   DP = 1/2 sum over parts of |v - s| = sum of v - s where v > s    (Gries 2008)
--   v = the part's share of the word's occurrences;  s = its share of all words
create macro dispersion(word := null, column_name := 'doc_id') as table
with _given as (
    select internal.token_of('', word) as _word
),

labelled as not materialized (
    select value, tokens
    from main.sentences
    inner join internal.documents_by(column_name) using (doc_id)
),

parts as (
    select value, sum(len(tokens))::bigint as size
    from labelled
    group by value
),

tokens as (
    select value, unnest(tokens) as token, _word
    from labelled
    cross join _given
    where _word is null or list_contains(tokens, _word)
),

uses as (
    select token, value, count(*) as uses
    from tokens
    where _word is null or token = _word
    group by token, value
),

words as (
    select token, sum(uses)::bigint as total
    from uses
    group by token
)

select
    token as word,
    total as count,
    count(*) as document_frequency,
    count(*) / part_count as document_share,
    -- Sums of integers, unlike those of shares, come out the same in any order.
    coalesce(
        sum(uses) filter (uses / total > size / corpus_size) / total
        - sum(size) filter (uses / total > size / corpus_size) / corpus_size,
        0
    ) as dp
from uses
inner join words using (token)
inner join parts on uses.value is not distinct from parts.value
cross join (select count(*) as part_count, sum(size)::bigint as corpus_size from parts)
group by token, total, part_count, corpus_size
order by total desc, token
