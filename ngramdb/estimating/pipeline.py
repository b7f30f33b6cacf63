"""Estimating a model from a count set."""

from itertools import groupby

from ngramdb.counting.vocabulary import require_memory
from ngramdb.errors import NgramdbError, warn
from ngramdb.estimating.shard import Estimated, Estimator, estimate_shard
from ngramdb.execution import queries
from ngramdb.storage import parquet
from ngramdb.storage.jobs import fingerprint
from ngramdb.storage.manifest import CountSet, ModelEntry, Parameter, Shard, TokenizerSettings
from ngramdb.storage.transaction import Transaction


def estimate(tx: Transaction, counts: CountSet, method: str, name: str, order: int, overwrite: bool) -> None:
    if method != "modified-kneser-ney":
        raise NgramdbError(f"there is no method {method!r}")
    model_id = fingerprint(counts.id, method, order)
    if not tx.needs_model(name, model_id, overwrite):
        return
    require_memory(tx.runner, counts.vocabulary)
    counts_of_counts = parquet.read(tx.root / counts.counts_of_counts.path)
    freq_of_freq = queries.run("estimating/adjusted_freq_of_freq", {"order": order}, counts_of_counts=counts_of_counts)
    rows = queries.run("estimating/parameters/modified_kneser_ney", freq_of_freq=freq_of_freq).to_pylist()
    fallbacks = [f"order {row['n']}: {why}" for row in rows if (why := row.pop("fallback"))]
    parameters = {row.pop("n"): row for row in rows}
    for fallback in fallbacks:
        warn(f"{method}, {fallback}")
    formulas = ("estimating/methods/modified_kneser_ney", "estimating/recipes/interpolate")
    estimator = Estimator(
        tx.job("model", model_id, counts.counts_of_counts), order, counts.vocabulary, formulas, parameters
    )
    shards = _estimate_shards(tx, estimator, counts.shards)
    tx.manifest.models[name] = ModelEntry(
        id=model_id,
        method=method,
        order=order,
        vocabulary=counts.vocabulary,
        tokenizer=tx.manifest.tokenizer or TokenizerSettings(),
        probabilities={n: [s.probabilities[n] for s in shards if n in s.probabilities] for n in range(1, order + 1)},
        backoffs={k: [s.backoffs[k] for s in shards if k in s.backoffs] for k in range(1, order)},
        parameters=[Parameter(n, key, value) for n, row in parameters.items() for key, value in row.items()],
        fallbacks=fallbacks,
        source=counts.source,
        counts=counts.id,
    )


def _estimate_shards(tx: Transaction, estimator: Estimator, shards: list[Shard]) -> list[Estimated]:
    """The heads go first, shortest context first, since the shards below them need their probabilities."""

    def stage(number: int) -> int:
        return len(shards[number].prefix) if shards[number].is_head else estimator.order + 1

    needed = [number for number, shard in enumerate(shards) if min(shard.counts) <= estimator.order]
    results: dict[int, Estimated] = {}
    for n, run in groupby(sorted(needed, key=stage), stage):
        numbers = list(run)
        label = "estimating" if n > estimator.order else f"estimating order {n}"
        tasks = [(estimator, number, shards[number]) for number in numbers]
        done = tx.runner.map(label, estimate_shard, tasks, checkpoints=estimator.job.work)
        results |= zip(numbers, done, strict=True)
    return [results[number] for number in needed]
