-- One row is a seen n-gram of one group, h0. `prefix` chooses the counts: '' the corpus's, 'group_' those of groups.
--
--   relative_frequency = c(h w) / C(h),  where C(h) is the sum of c(h w) over w.
--
-- DuckDB runs this join even for a query that has no use for it, so it is kept small. In counted text a word follows
-- every context, so C(h) is the count of h itself, and the many contexts seen once need no row. Only the empty
-- context and <s>, which have no count, and imported counts, which may be cut off, are summed.
create macro ngrams_of(prefix) as table
with context_counts as (
    select * exclude (count), count as context_count
    from internal.stored(prefix || 'counts_as_contexts')
    where count > 1 and internal.source(prefix || 'counted_from_text')::boolean
    union all
    select * exclude (w, count), sum(count)::bigint as context_count
    from internal.stored(prefix || 'counts')
    where n = 1 or (n = 2 and h1 = 1) or not internal.source(prefix || 'counted_from_text')::boolean
    group by all
)

select
    h0 as _group,
    n,
    columns('^w\d+$'),
    concat_ws(' ', *columns('^w\d+$')) as ngram,
    count,
    case when i1 != 1 then continuation_count end as continuation_count,
    count / coalesce(context_count, 1) as relative_frequency,
    i1 = 1 or w = 2 as has_marker
from internal.stored(prefix || 'spelled_counts')
natural left join context_counts
