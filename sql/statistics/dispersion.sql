-- How evenly words are spread over the documents, or over the values of one of their columns; most frequent first.
-- One row is a word: count, document_frequency (the parts that hold it), document_share, and dp, which runs from
-- 0 for a word spread as the text is, towards 1 for a word confined to a small part. With a word, only its row.
--
--   DP = 1/2 sum over parts of |v - s| = 1 - sum of min(v, s)    (Gries 2008)
--   v = the part's share of the word's occurrences;  s = its share of all words
create macro dispersion(word := null, column_name := 'doc_id') as table
with labelled as not materialized (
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
    select value, unnest(tokens) as token
    from labelled
    where word is null or list_contains(tokens, internal.token_of('', word))
),

uses as (
    select token, value, count(*) as uses
    from tokens
    where word is null or token = internal.token_of('', word)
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
    count(*) / (select count(*) from parts) as document_share,
    greatest(0, 1 - sum(least(uses / total, size / (select sum(size)::bigint from parts)))) as dp
from uses
inner join words using (token)
inner join parts on uses.value is not distinct from parts.value
group by token, total
order by total desc, token
