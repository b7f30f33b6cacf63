-- One row: the probability of the token $word after the tokens $context.
select prob
from prob('model', $context::varchar[], [$word::varchar])
