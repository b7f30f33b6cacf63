-- One row: the probability of an n-gram h w, and the backoff weight that gives what h freed to its unseen words.
-- Reads: ngrams, with what the method kept and freed, sums over the context, and P(w | h') of the order below.
--
--   P(w | h) = kept(h w) / C(h)
--   bow(h) = (freed(h) / C(h)) / (1 - sum of P(w | h') over the words seen after h)
--
-- A context that every word follows is not discounted. One that frees nothing counts as seen once more.
select
    if(context_types = $vocabulary_size, count / context_count, kept / total) as prob,
    if(context_types = $vocabulary_size, 1, spare / total / greatest(1 - context_lower_prob, 1e-12)) as backoff
from (
    select
        *,
        if(context_freed = 0, 1, context_freed) as spare,
        if(context_freed = 0, context_count + 1, context_count) as total
    from ngrams
)
