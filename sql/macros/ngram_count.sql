-- How often an n-gram occurs in the corpus: 0 if never, or if a word is outside the vocabulary.
-- The text may be a list of tokens, and may hold <s> and </s>. As a table it has one row: count.
create macro ngram_count(text) as table
with _given as (
    select internal.tokens_of('', text) as _tokens
),

words as (
    select unnest(_tokens) as word, generate_subscripts(_tokens, 1) as place
    from _given
    where case
        when len(_tokens) <= internal.source('order')::integer then true
        else error(
            _tokens::varchar || ' has ' || len(_tokens) || ' tokens, and the counts go up to order '
            || internal.source('order') || ': count the rows of concordance instead'
        )
    end
),

ids as (
    select list(coalesce(word_id, -2) order by place desc) as newest
    from words
    left join internal.stored('vocabulary') using (word)
),

wanted as (
    select
        len(newest)::integer as n,
        newest[1] as w,
        coalesce(newest[2], -1) as h1,
        coalesce(newest[3], -1) as h2,
        newest[4:] as older
    from ids
)

select if(
    internal.source('order') = '0',
    error('the database has no counts: run ngramdb count'),
    coalesce(sum(count), 0)::bigint
) as count
from internal.stored('count_rows')
natural join wanted;

create macro ngram_count(text) as (
    select _answer.count from internal.ngram_count(text) as _answer
)
