-- How much of one sentence, as text or a list of tokens, is new to the corpus. One row is an order: n, ngram_count,
-- unseen_count, unseen_share. For a table of sentences, use coverage_of.
create macro coverage(text) as table
with _given as (
    select internal.tokens_of('', text) as _tokens
),

_sentence as (
    select _tokens as text
    from _given
)

from internal.coverage_of('_sentence')
