-- One row is a seen n-gram of a model, with its count and the count that would give its probability unsmoothed.
-- `model_rows` names the source of the probabilities. Only one context in `step` is kept, chosen by its hash.
--
--   c*(h w) = C(h) prob(w | h),  where C(h) is the sum of c(h w) over w
create macro reconstituted(model, model_rows, step) as table
with counts as not materialized (
    from internal.stored('counts', model)
    where step = 1 or hash(*columns('^h\d+$')) % step::ubigint = 0
),

contexts as (
    select n, columns('^h\d+$'), sum(count)::bigint as context_count
    from counts
    group by all
)

select *, context_count * prob as reconstituted_count
from internal.stored(model_rows, model)
natural join counts
natural join contexts
where
    (step = 1 or hash(*columns('^h\d+$')) % step::ubigint = 0)
    -- Add-k and Good-Turing estimate only after full contexts: the longest, and those that start with <s>, id 1.
    and (
        not internal.source('needs_full_context', model)::boolean
        or n = internal.source('order', model)::integer
        or i1 = 1
    )
