-- One row for each of the $k likeliest words after the tokens $context, likeliest first: word, prob.
select word, prob
from predict('model', $context::varchar[])
limit $k
