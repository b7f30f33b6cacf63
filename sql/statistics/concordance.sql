-- Each occurrence of a word or phrase, in corpus order: up to `width` words of its sentence before and after the hit,
-- then sentence_id, position (from 1) and its document's columns. The phrase is text or a list of tokens.
create macro concordance(phrase, width := 5) as table
select
    coalesce(array_to_string(hits.tokens[greatest(1, hits.start - width):hits.start - 1], ' '), '') as before,
    array_to_string(hits.tokens[hits.start:hits.stop], ' ') as hit,
    coalesce(array_to_string(hits.tokens[hits.stop + 1:hits.stop + width], ' '), '') as after,
    hits.sentence_id,
    hits.position,
    documents.*
from internal.occurrences(phrase, width) as hits
inner join main.documents on hits.doc_id = documents.doc_id
order by hits.sentence_id, hits.position
