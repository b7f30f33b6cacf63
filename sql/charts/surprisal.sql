-- One row is a token of the sentence $tokens, with its surprisal under the model $model: -log2 of its probability.
select word, -log10_prob / log10(2) as bits, matched_order, is_oov
from score($model, $tokens)
