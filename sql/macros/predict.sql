-- The whole distribution of the next word, most likely first: word, prob, log10_prob, matched_order. It adds no <s>.
-- The context is text or a list of tokens.
create macro predict(model, context) as table
with _given as (
    select internal.tokens_of(model, context) as _context
),

_questions as (
    select 1 as id, history, 0 as w
    from internal.history_of(model, '_given')
)

select word, prob, log10_prob, matched_order
from internal.backed_off(model, '_questions', true)
inner join internal.stored('vocabulary', model) on w = word_id
order by prob desc, word_id
