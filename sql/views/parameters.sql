-- One row is a discount, weight or other number that a model was estimated with.
--
--   model: The model's name.
--   n: The order that it applies to; NULL if to all.
--   name: What it is.
--   value: The number.
select model, unnest(parameters, max_depth := 2)
from internal.model_entries()
