-- Count pruning of an interpolated method, as lmplz does it.
-- One row: an n-gram. One that is dropped frees all that it would have kept.
-- Reads: ngrams, with what the method kept and freed. Feeds recipes/interpolate.sql.
select
    if(is_dropped, 0, kept) as kept,
    if(is_dropped, kept + freed, freed) as freed
from ngrams
