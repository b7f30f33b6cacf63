-- One row is a small raw count at order $n, with the mean of what the model $model makes of it.
-- It looks at one context in $step.
select $model as model, count, round(avg(reconstituted_count), 9) as adjusted_count
from internal.reconstituted($model, 'rows', $step)
where n = $n and count <= 10
group by count
order by count
