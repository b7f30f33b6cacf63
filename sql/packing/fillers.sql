-- A row is a node of one level of the trie: an n-gram of the model, or a filler that a longer n-gram hangs from.
-- Reads probabilities (h1 .. h(n-1), w, prob) and needed (h1 .. h(n-1), w), which may repeat.
-- A filler has no probability of its own, and is marked by an infinite one.
-- One context's rows are together, in order of w.
with nodes as (
    from probabilities
    union all by name
    from needed
)

select
    columns('^h\d+$'),
    w,
    coalesce(min(prob), 'infinity'::double) as prob
from nodes
group by all
order by all
