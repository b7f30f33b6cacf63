-- One row is a value of the column $by, with how often the phrase $tokens is used there.
select $phrase as phrase, value, count, per_million
from trend($tokens, $by)
where value is not null
