-- One row for each token of each sentence, and one for its </s>, in order: log10_prob, matched_order, is_oov.
-- Reads `_tokens` (id, sentence, word), which holds the </s> too.
--
-- This asks the scoring rule what the macro `score` would, but for all sentences at once. Calling the macro for each
-- would carry a whole sentence along with every one of its tokens.
with ids as (
    select id, sentence, coalesce(word_id, 0) as w
    from _tokens
    left join internal.stored('vocabulary', 'model') using (word)
),

_questions as (
    -- The frame holds the word itself too, and <s>, id 1, stands before the first word.
    select id, w, (list_reverse(list(w) over recent) || [1])[2:internal.source('order', 'model')::integer] as history
    from ids
    window recent as (partition by sentence order by id rows internal.source('order', 'model')::integer - 1 preceding)
)

select log10_prob, matched_order, w = 0 as is_oov
from internal.backed_off('model', '_questions', false)
order by id
