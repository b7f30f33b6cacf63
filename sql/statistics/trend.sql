-- How the use of a word or phrase varies over a column of the documents. One row is a value of that column: value,
-- count, word_count (of all its documents), per_million, and document_frequency (its documents that hold the phrase).
create macro trend(phrase, column_name) as table
with hits as (
    select doc_id, count(*) as hits
    from internal.occurrences(phrase, 0)
    group by doc_id
),

lengths as (
    select doc_id, sum(len(tokens))::bigint as length
    from main.sentences
    group by doc_id
)

select
    value,
    coalesce(sum(hits), 0)::bigint as count,
    sum(length)::bigint as word_count,
    1e6 * count / word_count as per_million,
    count(hits) as document_frequency
from internal.documents_by(column_name)
inner join lengths using (doc_id)
left join hits using (doc_id)
group by value
order by value
