-- The probability of a word after a context, backing off as needed. It adds no <s>. The context is text or a list of
-- tokens. As a table it has one row: prob, log10_prob, matched_order, log10_backoff.
create macro prob(model, context, word) as table
with _given as (
    select internal.tokens_of(model, context) as _context, internal.token_of(model, word) as _word
),

_questions as (
    select 1 as id, history, coalesce(word_id, 0) as w
    from _given
    left join internal.stored('vocabulary', model) as words on _word = words.word
    cross join internal.history_of(model, '_given')
    where _word is not null
)

-- <s> is never predicted, so nothing matches it.
select coalesce(prob, 0) as prob, coalesce(log10_prob, log10(0)) as log10_prob, matched_order, log10_backoff
from _questions
left join internal.backed_off(model, '_questions', false) using (id);

create macro prob(model, context, word) as (
    select _answer.prob from internal.prob(model, context, word) as _answer
)
