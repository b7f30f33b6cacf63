-- One row is a word that labels Zipf's curve, at the ranks 1, 10, 100 and so on. Reads vocabulary.
select word, count, row_number() over (order by count desc, word_id) as rank
from vocabulary
where count > 0
qualify rank = 10 ** round(log10(rank))
order by rank
