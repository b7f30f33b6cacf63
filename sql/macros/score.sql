-- One row for each token of a sentence, and one for </s>: position, word, is_oov, matched_order (of the longest n-gram
-- found), log10_backoff (paid to reach it), prob and log10_prob. The text may be a list of tokens, and may be a column.
--
-- Markers around the sentence are dropped, and stray ones are scored as <unk>. A blank text has no rows.
create macro score(model, text) as table
with _given as (
    select internal.tokens_of(model, text) as _tokens
),

unpadded as (
    select internal.unpadded(_tokens) as inside
    from _given
),

words as (
    select unnest(inside || ['</s>']) as word, unnest(range(1, len(inside) + 2)) as id, len(inside) as length
    from unpadded
    where len(inside) > 0
),

ids as (
    select id, word, case when word_id in (1, 2) and id <= length then 0 else coalesce(word_id, 0) end as w
    from words
    left join internal.stored('vocabulary', model) using (word)
),

_questions as (
    -- The frame holds the word itself too, and <s>, id 1, stands before the first word.
    select
        id,
        word,
        w,
        (list_reverse(list(w) over recent) || [1])[2:internal.source('order', model)::integer] as history
    from ids
    window recent as (order by id rows internal.source('order', model)::integer - 1 preceding)
)

select id as position, word, w = 0 as is_oov, matched_order, log10_backoff, prob, log10_prob
from _questions
inner join internal.backed_off(model, '_questions', false) using (id, w)
order by id
