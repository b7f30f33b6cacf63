-- The words that set one group of documents apart, most typical first and least typical last. The target is the
-- documents whose column has that value; the reference is another value, or all the rest. One row is a word:
-- target_count, reference_count, each per million words, log_likelihood, log_ratio.
--
--   log_ratio = log2 of the ratio of the relative frequencies, with 0.5 for a count of 0 (Hardie 2014)
create macro keyness(column_name, target, reference := null) as table
with sides as (
    select doc_id, value::varchar is not distinct from target::varchar as is_target
    from internal.documents_by(column_name)
    where is_target or reference is null or value::varchar = reference::varchar
),

counts as (
    select word, count(*) filter (is_target) as target_count, count(*) filter (not is_target) as reference_count
    from (select is_target, unnest(tokens) as word from main.sentences inner join sides using (doc_id))
    group by word
),

sizes as (
    select
        coalesce(
            nullif(sum(target_count), 0)::bigint,
            error(concat('no document with any text has ', column_name, ' = ', target))
        ) as target_size,
        coalesce(
            nullif(sum(reference_count), 0)::bigint,
            error(concat('no text to compare with has ', column_name, coalesce(' = ' || reference, ' != ' || target)))
        ) as reference_size
    from counts
)

select
    word,
    target_count,
    reference_count,
    1e6 * target_count / target_size as target_per_million,
    1e6 * reference_count / reference_size as reference_per_million,
    internal.log_likelihood(
        target_count, target_count + reference_count, target_size, target_size + reference_size
    ) as log_likelihood,
    log2((greatest(target_count, 0.5) / target_size) / (greatest(reference_count, 0.5) / reference_size)) as log_ratio
from counts
cross join sizes
order by sign(target_per_million - reference_per_million) * log_likelihood desc, word
