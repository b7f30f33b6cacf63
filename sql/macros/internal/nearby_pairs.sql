-- One row is a pair of words of which w2 follows w1 within `span` places of one sentence: w1, w2, their ids, count,
-- and its table's totals. `node`, unless NULL, keeps only the pairs that hold it.
create macro nearby_pairs(node, span, min_count) as table
with places as (
    select unnest(tokens) as token, generate_subscripts(tokens, 1) as place, len(tokens) as length
    from main.sentences
),

-- A token is first in a pair with each word after it in the span, and second with each word before it.
totals as (
    select
        token,
        (row_number() over (order by count(*) desc, token))::integer as id,
        sum(least(span, length - place))::bigint as first_total,
        sum(least(span, place - 1))::bigint as second_total
    from places
    group by token
),

-- The pairs at one distance are the sentence beside itself, shifted.
shifts as (
    select tokens, unnest(range(1, least(span + 1, len(tokens)))) as distance
    from main.sentences
    where node is null or list_contains(tokens, node)
),

pairs as (
    select w1, w2, count(*) as count
    from (select unnest(tokens[:-distance - 1]) as w1, unnest(tokens[distance + 1:]) as w2 from shifts)
    where node is null or node in (w1, w2)
    group by w1, w2
    having count(*) >= min_count
)

select
    w1, w2, firsts.id as first_id, seconds.id as second_id,
    count, firsts.first_total, seconds.second_total, (select sum(first_total)::bigint from totals) as total
from pairs
inner join totals as firsts on w1 = firsts.token
inner join totals as seconds on w2 = seconds.token
