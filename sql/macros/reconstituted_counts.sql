-- What smoothing made of the counts. One row is a seen n-gram of a model: n, ngram, count, prob and
-- reconstituted_count, the count that would give this probability with no smoothing.
--
--   c*(h w) = C(h) prob(w | h),  where C(h) is the sum of c(h w) over w
create macro reconstituted_counts(model) as table
with counts as not materialized (
    from internal.stored('count_rows', model)
    -- Add-k and Good-Turing estimate only after full contexts: the longest, and those that start with <s>, id 1.
    where
        not internal.source('needs_full_context', model)::boolean
        or n = internal.source('order', model)::integer
        or ([h1, h2] || older)[n - 1] = 1
),

contexts as (
    select n, h1, h2, older, sum(count)::bigint as context_count
    from counts
    where n <= internal.source('order', model)::integer
    group by all
)

select n, concat_ws(' ', *columns('^w\d+$')) as ngram, count, prob, context_count * prob as reconstituted_count
from internal.stored('spelled_probabilities', model)
natural join counts
natural join contexts
where count > 0
