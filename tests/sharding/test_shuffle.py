from functools import partial

import numpy as np
import pytest

from ngramdb.counting.windows import window_type
from ngramdb.execution.resources import Resources
from ngramdb.execution.tasks import Runner
from ngramdb.sharding import plan, shuffle

ORDER, ROWS, CAPACITY = 4, 60_000, 1_500
DTYPE = window_type(ORDER, grouped=False)
random = np.random.default_rng(0)
SKEWS = {
    "zipf": np.minimum(random.zipf(1.3, (ROWS, ORDER)), 5000),
    "three characters": random.integers(3, 6, (ROWS, ORDER)),
    "one repeated window": np.full((ROWS, ORDER), 7),
}


@pytest.mark.parametrize("buckets", [512, 4])
@pytest.mark.parametrize("skew", SKEWS)
def test_rows_reach_their_shards_and_no_shard_is_much_over_capacity(skew, buckets, tmp_path, monkeypatch):
    monkeypatch.setattr(shuffle, "MAX_BUCKETS", buckets)
    rows = SKEWS[skew].astype(np.int32).view(DTYPE).ravel()
    shards = plan.plan(rows[plan.sample_positions(ROWS, CAPACITY, 0)], CAPACITY, ORDER)
    shards = [shard for shard in shards if not shard.is_head]
    batches = [partial(np.copy, batch) for batch in np.array_split(rows, ROWS // CAPACITY)]
    with Runner(Resources.of()) as runner:
        loaded = [load() for load in shuffle.shuffle(runner, batches, DTYPE, shards, ORDER, tmp_path)]
    assert sorted(np.concatenate(loaded).tolist()) == sorted(rows.tolist())
    assert max(map(len, loaded)) < 1.4 * CAPACITY
    for shard, held in zip(shards, loaded, strict=True):
        for depth, word in enumerate(shard.prefix):
            assert (plan.context_column(held, depth) == word).all()
        if not plan.is_full(shard.prefix, ORDER):
            values = plan.context_column(held, len(shard.prefix)).astype(np.int64)
            assert ((shard.low <= values) & (values < shard.high)).all()
