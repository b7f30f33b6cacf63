-- The context of a question as one row: its word ids, newest first, cut to what the model can use.
-- Reads the table named `given`, whose `_context` is a list of tokens.
-- Unknown words and stray markers become <unk>, id 0.
create macro history_of(model, given) as table
with words as (
    select unnest(_context) as word, generate_subscripts(_context, 1) as place, len(_context) as length
    from query_table(given)
),

ids as (
    select
        coalesce(list(
            if((word_id = 1 and place > 1) or (word_id = 2 and place < length), 0, coalesce(word_id, 0))
            order by place desc
        ), []) as history
    from words
    left join internal.stored('vocabulary', model) using (word)
    where place > length - (internal.source('order', model)::integer - 1)
)

select
    case
        when
            internal.source('needs_full_context', model)::boolean
            and len(history) < internal.source('order', model)::integer - 1 and history[-1] is distinct from 1
            then error(
                'the model ' || model || ' has no lower orders: give a context of '
                || internal.source('order', model)::integer - 1 || ' words, or one that starts with <s>'
            )
        else history
    end as history
from ids
