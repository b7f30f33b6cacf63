-- The rows of a source. The files are chosen when the query is planned, so both arguments must be constants.
create macro stored(name, owner := '') as table
from query(coalesce(
    internal.source(name, owner),
    error(if(
        internal.source('order', owner) is null,
        concat('there is no model named ''', owner, ''': the view models lists them'),
        concat('the model ', owner, ' was not estimated directly from counts that the database holds now')
    ))
))
