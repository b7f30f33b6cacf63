-- How much of a table's text is new to the corpus. The table, given by name, has a sentence in each row of its column
-- `text`, as text or a list of tokens. One row is an order: n, ngram_count, unseen_count, unseen_share.
--
-- Each occurrence counts. N-grams hold no <s> or </s>, and one with a word outside the vocabulary is unseen.
create macro coverage_of(table_name) as table
with texts as (
    select row_number() over () as sentence, internal.tokens_of('', _texts.text) as tokens
    from query_table(table_name) as _texts
    where if(internal.source('order') = '0', error('the database has no counts: run ngramdb count'), true)
),

words as (
    select sentence, unnest(inside) as word, generate_subscripts(inside, 1) as place
    from (select sentence, internal.unpadded(tokens) as inside from texts)
),

windows as (
    select list_reverse(list(if(word_id is null or word_id in (1, 2), -2, word_id)) over recent) as newest
    from words
    left join internal.stored('vocabulary') using (word)
    window recent as (partition by sentence order by place rows internal.source('order')::integer - 1 preceding)
),

wanted as (
    select
        n,
        newest[1] as w,
        if(n > 1, newest[2], -1) as h1,
        if(n > 2, newest[3], -1) as h2,
        newest[4:n] as older
    from (select newest, unnest(range(1, len(newest) + 1))::integer as n from windows)
)

select
    n,
    count(*) as ngram_count,
    count(*) filter (coalesce(count, 0) = 0) as unseen_count,
    unseen_count / ngram_count as unseen_share
from wanted
natural left join internal.stored('count_rows')
group by n
order by n
