-- The scoring rule, which is the same for every model. One row is an answer: id, w, and how the word w scores.
-- Reads the table named `questions` (id, history, w), where a history is word ids, newest first.
-- With `every_word`, each question is answered for the whole vocabulary.
--
--   score(w | h) = prob(h w)               if `h w` is a row
--                = B(h) * score(w | h')    otherwise;  h' is h without its oldest word
--   B(h) = backoff(h) if that is a row, else the model's `miss`
--
-- So the answer is the longest row that matches, times the weights of all the longer contexts.
create macro backed_off(model, questions, every_word) as table
with attempts as (
    select id, w, history, unnest(range(1, len(history) + 2))::integer as n
    from query_table(questions)
),

contexts as materialized (
    select
        id,
        w,
        n,
        case when n > 1 then history[1] else -1 end as h1,
        case when n > 2 then history[2] else -1 end as h2,
        history[3:n - 1] as older
    from attempts
),

weights as (
    select
        id,
        w,
        n,
        coalesce(product(coalesce(backoff, internal.source('miss', model)::double)) over longer, 1) as weight,
        coalesce(sum(log10(coalesce(backoff, internal.source('miss', model)::double))) over longer, 0) as log10_weight
    from contexts
    left join internal.stored('backoffs', model) using (n, h1, h2, older)
    window longer as (partition by id order by n desc rows between unbounded preceding and 1 preceding)
),

-- Every word has a unigram row, so only the fewer, longer matches need grouping.
-- Joined to contexts instead, this would look like the smaller table, and DuckDB would hash a whole vocabulary.
unigrams as (
    select id, stored.w, prob
    from internal.stored('probabilities', model) as stored
    cross join weights
    where stored.n = 1 and weights.n = 1 and (every_word or stored.w = weights.w)
),

longest as (
    select id, stored.w, max(n) as n, arg_max(prob, n) as prob
    from internal.stored('probabilities', model) as stored
    inner join contexts using (n, h1, h2, older)
    where n > 1 and (every_word or stored.w = contexts.w)
    group by id, stored.w
),

matches as (
    select id, w, coalesce(longest.n, 1) as n, coalesce(longest.prob, unigrams.prob) as prob
    from unigrams
    left join longest using (id, w)
)

select
    id,
    matches.w,
    n as matched_order,
    log10_weight as log10_backoff,
    weight * matches.prob as prob,
    log10_weight + log10(matches.prob) as log10_prob
from matches
inner join weights using (id, n)
