"""From counts to a model: choose each order's parameters, then apply the method's SQL shard by shard."""
