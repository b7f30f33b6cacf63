-- One row is a pair of adjacent words, from the bigram counts: w1, w2, their ids, count, and its table's totals.
-- Pairs with <s> (id 1) or </s> (id 2) are not in the table. `node`, unless NULL, keeps only the pairs that hold it.
create macro adjacent_pairs(node, min_count) as table
with bigrams as not materialized (
    select h1, w, count
    from internal.stored('count_rows')
    where n = 2 and h1 != 1 and w != 2
),

firsts as (
    select word_id as h1, words.word as w1, first_total
    from (select h1, sum(count)::bigint as first_total from bigrams group by h1)
    inner join internal.stored('vocabulary') as words on h1 = word_id
),

seconds as (
    select word_id as w, words.word as w2, second_total
    from (select w, sum(count)::bigint as second_total from bigrams group by w)
    inner join internal.stored('vocabulary') as words on w = word_id
)

select
    w1, w2, h1 as first_id, w as second_id,
    count, first_total, second_total, (select sum(first_total)::bigint from firsts) as total
from bigrams
inner join firsts using (h1)
inner join seconds using (w)
where count >= min_count and (node is null or node in (w1, w2))
