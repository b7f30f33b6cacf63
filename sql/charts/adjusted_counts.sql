-- One row is a small raw count at order $n, with the mean of what the model $model makes of it.
select $model as model, count, avg(reconstituted_count) as adjusted_count
from reconstituted_counts($model)
where n = $n and count <= 10
group by count
order by count
