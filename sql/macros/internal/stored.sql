-- The rows of a source. The files are chosen when the query is planned, so both arguments must be constants.
create macro stored(name, owner := '') as table
from query(internal.source(name, owner))
