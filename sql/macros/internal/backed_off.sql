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

contexts as (
    select
        id,
        w,
        n,
        case when n > 1 then history[1] else -1 end as h1,
        case when n > 2 then history[2] else -1 end as h2,
        history[3:n - 1] as older
    from attempts
),

weighted as (
    select
        id, w, n, h1, h2, older,
        coalesce(product(coalesce(backoff, internal.source('miss', model)::double)) over longer, 1) as weight,
        coalesce(sum(log10(coalesce(backoff, internal.source('miss', model)::double))) over longer, 0) as log10_weight
    from contexts
    left join internal.stored('backoffs', model) using (n, h1, h2, older)
    window longer as (partition by id order by n desc rows between unbounded preceding and 1 preceding)
),

matches as not materialized (
    select
        id,
        stored.w,
        n,
        {
            matched_order: n,
            log10_backoff: log10_weight,
            prob: weight * stored.prob,
            log10_prob: log10_weight + log10(stored.prob)
        } as answer
    from internal.stored('probabilities', model) as stored
    inner join weighted using (n, h1, h2, older)
    where every_word or stored.w = weighted.w
)

-- Every word has a unigram row, so only the fewer, longer matches need grouping.
select id, w, unnest(coalesce(longest.answer, unigrams.answer))
from (from matches where n = 1) as unigrams
left join (select id, w, arg_max(answer, n) as answer from matches where n > 1 group by id, w) as longest using (id, w)
