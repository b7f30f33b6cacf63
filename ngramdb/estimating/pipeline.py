"""Estimating a model from a count set."""

from dataclasses import dataclass
from typing import Any

from ngramdb.counting.vocabulary import require_memory
from ngramdb.errors import warn
from ngramdb.estimating.methods import INTERPOLATE, Method
from ngramdb.estimating.parameters import ALL_ORDERS, Chosen, choose
from ngramdb.estimating.shard import Estimator, estimate_shard
from ngramdb.estimating.stages import map_shards
from ngramdb.storage.jobs import Job, fingerprint
from ngramdb.storage.manifest import CountSet, ModelEntry, TokenizerSettings, Vocabulary
from ngramdb.storage.transaction import Transaction


@dataclass(frozen=True)
class Request:
    """All that determines a model. `given` holds the method's options, checked."""

    counts: CountSet
    method: Method
    order: int
    given: dict[str, Any]

    @property
    def id(self) -> str:
        return fingerprint(self.counts.id, self.method.name, self.order, self.given)


def add_model(tx: Transaction, request: Request, name: str, overwrite: bool) -> None:
    if tx.needs_model(name, request.id, overwrite):
        tx.manifest.models[name] = entry = estimate(tx, request)
        warn_of_fallbacks(name, entry)


def warn_of_fallbacks(name: str, entry: ModelEntry) -> None:
    if entry.fallbacks:
        warn(f"{name} fell back on defaults. " + ". ".join(each[0].upper() + each[1:] for each in entry.fallbacks))


def estimate(tx: Transaction, request: Request) -> ModelEntry:
    counts = request.counts
    require_memory(tx.runner, counts.vocabulary)
    job = tx.job("model", request.id, counts.counts_of_counts)
    chosen = choose(tx, counts, request.method, request.order, request.given)
    settings = {"given": request.given} | ({"where": counts.settings["where"]} if "where" in counts.settings else {})
    return fill_tables(tx, job, request, chosen, counts.vocabulary, request.id, settings)


def fill_tables(
    tx: Transaction,
    job: Job,
    request: Request,
    chosen: Chosen,
    vocabulary: Vocabulary,
    model_id: str,
    settings: dict[str, Any],
) -> ModelEntry:
    """Apply the formulas to every shard, pruning if `settings` has `thresholds`."""
    counts, method, order = request.counts, request.method, request.order
    thresholds = settings.get("thresholds")
    formulas = chosen.formulas + _recipe(method, bool(thresholds))
    estimator = Estimator(job, order, vocabulary, formulas, chosen, method.full_only, thresholds)
    shards = map_shards(tx.runner, "estimating", estimate_shard, estimator, counts.shards, order, job.work)
    return ModelEntry(
        id=model_id,
        method=method.name,
        order=order,
        vocabulary=vocabulary,
        tokenizer=tx.manifest.tokenizer or TokenizerSettings(),
        probabilities={n: [s.probabilities[n] for s in shards if n in s.probabilities] for n in range(1, order + 1)},
        backoffs={k: [s.backoffs[k] for s in shards if k in s.backoffs] for k in range(1, order)},
        miss=1.0 if method.recipe else chosen.values[ALL_ORDERS]["alpha"],
        normalized=method.recipe is not None,
        parameters=chosen.listed(),
        fallbacks=chosen.fallbacks,
        settings=settings,
        source=counts.source,
        counts=counts.id,
    )


def _recipe(method: Method, prunes: bool) -> list[str]:
    if method.recipe is None:
        return []
    if not prunes:
        return [method.recipe]
    if method.recipe == INTERPOLATE:
        return ["pruning/free_dropped", INTERPOLATE]
    return [method.recipe, "pruning/survivors", "pruning/renormalize"]
