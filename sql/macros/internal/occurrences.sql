-- One row is a place where a phrase occurs: its sentence, its `position` there, and `tokens` that hold it from `start`
-- to `stop`, with at least `width` on each side if the sentence has them. Occurrences may overlap. <s> and </s> tie the
-- phrase to a sentence's start and end.
create macro occurrences(phrase, width) as table
with _given as (
    select internal.tokens_of('', phrase) as _tokens
),

sought as (
    select
        internal.unpadded(_tokens) as words,
        if(len(words) > 0, words[1], error('the phrase has no words')) as first_word,
        words[-1] as last_word,
        _tokens[1] = '<s>' as at_start,
        _tokens[-1] = '</s>' as at_end,
        len(words) + width as margin,
        -- Each hit gets a copy of its tokens, so a longer sentence is cut into pieces, which overlap by the margin.
        128 + margin as size
    from _given
),

holding as (
    select doc_id, sentence_id, tokens, len(tokens) as length, margin, size
    from main.sentences
    cross join sought
    where list_contains(tokens, first_word) and list_contains(tokens, last_word)
),

dealt as (
    select *, unnest(generate_series(greatest(0, place - margin) // size, (place + margin) // size)) as piece
    from (
        select * exclude (tokens), unnest(tokens) as token, generate_subscripts(tokens, 1) as place
        from holding
        where length >= size
    )
),

pieces as (
    select doc_id, sentence_id, length, 0 as piece, 0 as skipped, tokens
    from holding
    where length < size
    union all
    select doc_id, sentence_id, length, piece, min(place) - 1, list(token order by place)
    from dealt
    group by doc_id, sentence_id, length, piece
),

candidates as (
    select *, unnest(tokens) as token, generate_subscripts(tokens, 1) as start
    from pieces
    cross join sought
)

select doc_id, sentence_id, skipped + start as position, tokens, start, start + len(words) - 1 as stop
from candidates
where
    if(token = first_word, tokens[start:stop] = words, false)
    and position // size = piece
    and (position = 1 or not at_start)
    and (skipped + stop = length or not at_end)
