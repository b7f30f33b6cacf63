-- One row is a context of a model. A word with no row in probabilities after this context scores the backoff weight
-- times its score after the context without its first word. A context with no row weighs 1, or stupid backoff's alpha.
--
--   model: The model's name.
--   n: How many words the context has.
--   wN: A word; w1 is the first. NULL past n, so join on context.
--   context: The words, joined by spaces.
--   backoff: The weight.
--   log10_backoff: Its logarithm, as in an ARPA file; -inf for 0.
select
    model,
    n,
    columns('^w\d+$'),
    concat_ws(' ', *columns('^w\d+$')) as context,
    backoff,
    log10(backoff) as log10_backoff
from internal.stored('all_backoffs')
