-- Words that go together, strongest first. One row is a pair in which w2 follows w1 within `span` places of a sentence:
-- w1, w2, count, expected, pmi, t_score, log_likelihood, log_dice. With a word, only the pairs that hold it.
-- `measure` names the column that ranks them.
--
-- With O the pair's count, R that of all pairs that start with w1, C of all that end with w2, and N of all pairs:
--
--   E = R C / N        pmi = log2(O / E)        t = (O - E) / sqrt(O)        logDice = 14 + log2(2 O / (R + C))
--
-- G² is also large for words that avoid each other, so those pairs come last. Ties go to the more frequent words.
create macro collocations(word := null, span := 1, min_count := 1, measure := 'log_likelihood') as table
with _given as (
    select internal.token_of('', word) as _node
),

pairs as (
    from internal.adjacent_pairs((from _given), min_count)
    where span = 1 and internal.source('order')::integer > 1
    union all
    from internal.nearby_pairs((from _given), span, min_count)
    where if(span < 1, error('span must be 1 or more'), span > 1 or internal.source('order')::integer < 2)
)

select
    w1,
    w2,
    count,
    first_total::double * second_total / total as expected,
    log2(count / expected) as pmi,
    (count - expected) / sqrt(count) as t_score,
    internal.log_likelihood(count, first_total, second_total, total) as log_likelihood,
    14 + log2(2 * count / (first_total + second_total)) as log_dice
from pairs
order by
    case measure
        when 'log_likelihood' then sign(pmi) * log_likelihood
        when 'pmi' then pmi
        when 't_score' then t_score
        when 'log_dice' then log_dice
        when 'count' then count
        else error('the measure must be log_likelihood, pmi, t_score, log_dice or count')
    end desc,
    first_id,
    second_id
