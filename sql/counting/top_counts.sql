-- One row: the count of an n-gram that nothing longer ends with, as at the top order.
-- Reads: ngrams, whose `sources` lists the windows of the text that hold it.
select len(sources) as count from ngrams
