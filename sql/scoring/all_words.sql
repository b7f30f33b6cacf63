-- One row for each word that can follow the tokens $context: word, prob.
-- They are in the order of the packed model's, so that a seed draws the same words from both.
select word, next_words.prob
from predict('model', $context::varchar[]) as next_words
inner join internal.stored('vocabulary', 'model') as words using (word)
order by words.word_id
