"""Estimating a model from a count set."""

import importlib
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import msgspec

from ngramdb.counting.vocabulary import require_memory
from ngramdb.errors import warn
from ngramdb.estimating import tuning
from ngramdb.estimating.fitting.held_out import HeldOut
from ngramdb.estimating.groups import Group
from ngramdb.estimating.methods import INTERPOLATE, Method
from ngramdb.estimating.parameters import ALL_ORDERS, Chosen, choose
from ngramdb.estimating.shard import Estimator, estimate_shard
from ngramdb.estimating.stages import map_shards
from ngramdb.execution.tasks import once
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
    dev: HeldOut | None = None
    group: Group | None = None

    @property
    def id(self) -> str:
        dev, group = self.dev and self.dev.fingerprint, self.group and (self.group.label, self.group.prior)
        return fingerprint(self.counts.id, self.method.name, self.order, self.given, dev, group)

    def job(self, tx: Transaction) -> Job:
        return tx.job("model", self.id, self.counts.counts_of_counts)


def add_model(tx: Transaction, request: Request, name: str, overwrite: bool) -> None:
    if tx.needs_model(name, request.id, overwrite):
        same = (entry for entry in tx.manifest.models.values() if entry.id == request.id)
        tx.manifest.models[name] = entry = next(same, None) or estimate(tx, request.job(tx), request)
        warn_of_fallbacks(name, entry)


def warn_of_fallbacks(name: str, entry: ModelEntry) -> None:
    if entry.fallbacks:
        warn(f"{name} took a fallback: {'; '.join(entry.fallbacks)}")


def estimate(tx: Transaction, job: Job, request: Request) -> ModelEntry:
    counts = request.counts
    require_memory(tx.runner, counts.vocabulary)
    chosen = choose(tx, counts, request.method, request.order, request.given)
    given = {name: value for name, value in request.given.items() if value is not None}
    settings: dict[str, Any] = {"given": given} if given and not request.dev else {}
    if "where" in counts.settings:
        settings["where"] = counts.settings["where"]
    if request.group:
        settings |= {"by": request.group.column, "group": request.group.label}
    if request.dev:
        chosen = once(job.work / "fitted.json", _fit, tx, job, request, request.dev, chosen)
        settings["fitted"] = msgspec.to_builtins(chosen, str_keys=True)
    return fill_tables(tx, job, request, chosen, counts.vocabulary, request.id, settings)


def _fit(tx: Transaction, job: Job, request: Request, dev: HeldOut, start: Chosen) -> Chosen:
    from ngramdb.estimating.fitting.gathering import gather, warn_if_unfit

    fitter = importlib.import_module(f"ngramdb.estimating.fitting.{request.method.fitter}")
    statistics = gather(tx, job, request.counts, request.order, request.method.full_only, dev, fitter.WANTED)
    warn_if_unfit(statistics, fitter.WANTED, dev.sources[0].name)
    with tuning.one_blas_thread():
        return fitter.fit(statistics, start, request.given)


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
    with tuning.one_blas_thread() if tuning.FORMULA in formulas else nullcontext():
        shards = map_shards(tx.runner, "estimating", estimate_shard, estimator, counts.shards, estimator, job.work)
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
        prior=request.group.prior if request.group else None,
    )


def _recipe(method: Method, prunes: bool) -> list[str]:
    if method.recipe is None:
        return []
    if not prunes:
        return [method.recipe]
    if method.recipe == INTERPOLATE:
        return ["pruning/free_dropped", INTERPOLATE]
    return [method.recipe, "pruning/survivors", "pruning/renormalize"]
