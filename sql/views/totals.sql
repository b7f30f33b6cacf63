-- One row is an order of the counts.
--
--   n: The order.
--   types: How many different n-grams occur.
--   count: How many n-grams occur in all. For n = 1, the words and one </s> for each sentence.
select n::integer as n, sum(ngrams)::bigint as types, sum(counts.count * ngrams)::bigint as count
from internal.stored('counts_of_counts') as counts
where counts.count > 0
group by n
order by n
