-- One row is a place where a phrase occurs: the sentence, and the positions `start` and `stop` of its first and last
-- token. Occurrences may overlap. <s> and </s> tie the phrase to a sentence's start and end.
create macro occurrences(phrase) as table
with _given as (
    select internal.tokens_of('', phrase) as _tokens
),

sought as (
    select
        internal.unpadded(_tokens) as words,
        if(len(words) > 0, words[1], error('the phrase has no words')) as first_word,
        words[-1] as last_word,
        _tokens[1] = '<s>' as at_start,
        _tokens[-1] = '</s>' as at_end
    from _given
),

candidates as (
    select *, unnest(tokens) as token, generate_subscripts(tokens, 1) as start
    from main.sentences
    cross join sought
    where list_contains(tokens, first_word) and list_contains(tokens, last_word)
)

select doc_id, sentence_id, tokens, start, start + len(words) - 1 as stop
from candidates
where
    if(token = first_word, tokens[start:stop] = words, false)
    and (start = 1 or not at_start)
    and (stop = len(tokens) or not at_end)
