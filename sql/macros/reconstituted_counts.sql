-- What smoothing made of the counts. One row is a seen n-gram of a model: n, ngram, count, prob and
-- reconstituted_count, the count that would give this probability with no smoothing.
create macro reconstituted_counts(model) as table
select n, concat_ws(' ', *columns('^w\d+$')) as ngram, count, prob, reconstituted_count
from internal.reconstituted(model, 'spelled_rows', 1)
