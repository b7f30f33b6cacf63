"""Importing, checking, pruning and mixing models."""

import math
import operator
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ngramdb.api.base import Base, Inputs, PathLike
from ngramdb.errors import NgramdbError
from ngramdb.estimating.groups import in_class_of
from ngramdb.execution.forking import claim_polars
from ngramdb.execution.tasks import Runner
from ngramdb.storage.manifest import ModelEntry

if TYPE_CHECKING:
    import polars as pl

    from ngramdb.api.model import Model


class Editing(Base):
    def import_arpa(
        self,
        file: PathLike,
        name: str = "imported",
        *,
        tokenizer: str | None = None,
        lowercase: bool | None = None,
        sentences: str | None = None,
        encoding: str = "utf-8",
        overwrite: bool = False,
    ) -> "Model":
        """Load an ARPA file, which may be compressed. Without a `tokenizer`, the model splits text as KenLM does."""
        from ngramdb.arpa.importing import import_arpa

        with self._store.write() as tx:
            import_arpa(
                tx,
                os.fspath(file),
                name,
                tokenizer=tokenizer,
                lowercase=lowercase,
                sentences=sentences,
                encoding=encoding,
                overwrite=overwrite,
            )
        return self.model(name)

    def check(self, model: str | None = None, *, tolerance: float | None = None, limit: int = 10) -> "pl.DataFrame":
        """Sum every context of a model, or of all models. One row a model, whose `ok` says whether all sum to 1.

        `failures` names up to `limit` contexts that do not, shortest first.
        """
        if (tolerance is not None and not 0 <= tolerance < math.inf) or limit < 0:
            raise NgramdbError("--tolerance and --limit must be 0 or more")
        manifest = self._store.read()
        models = manifest.models if model is None and manifest.models else dict([self._find_model(model, manifest)])
        return _report([{"model": name, **self._check(entry, tolerance, limit)} for name, entry in models.items()])

    def _check(self, entry: ModelEntry, tolerance: float | None, limit: int) -> dict[str, Any]:
        from ngramdb.editing import checking, requirements

        if not entry.normalized:
            return {"ok": True, "verdict": "scores, not meant to sum to 1", "failures": []}
        tolerance = requirements.tolerance_of(entry) if tolerance is None else tolerance
        # The sums of one order pass to the next in this machine's temporary files.
        with Runner(self.resources.local()) as runner:
            finding = checking.check(self.path, entry, runner, tolerance, limit)
        return {
            "ok": not finding.failed,
            "verdict": "does not sum to 1" if finding.failed else "sums to 1",
            "contexts": finding.contexts,
            "failed": finding.failed,
            "max_error": finding.max_error,
            "tolerance": tolerance,
            "failures": checking.name_contexts(self.path, entry, finding),
        }

    def prune(
        self,
        name: str,
        *,
        model: str | None = None,
        counts: Sequence[int] | None = None,
        threshold: float | None = None,
        max_ngrams: int | None = None,
        history_model: str | None = None,
        overwrite: bool = False,
    ) -> "Model":
        """Make `name`, a smaller copy of `model`. Give one of `counts`, `threshold` and `max_ngrams`.

        `counts` drops n-grams seen at most that often, by order. `threshold` drops those whose loss raises perplexity
        by less than that share. `max_ngrams` keeps that many. For the last two, `history_model` weighs the contexts,
        in place of the model itself or, for Kneser-Ney, its counts.
        """
        if sum(each is not None for each in (counts, threshold, max_ngrams)) != 1:
            raise NgramdbError("give exactly one of --counts, --threshold and --max-ngrams")
        if counts is not None and history_model is not None:
            raise NgramdbError("--history-model goes with --threshold or --max-ngrams, not with --counts")
        with self._store.write() as tx:
            # The result of an earlier run of this command does not make the choice ambiguous.
            others = [each for each in tx.manifest.models if each != name]
            source, entry = self._find_model(others[0] if model is None and len(others) == 1 else model, tx.manifest)
            if counts is not None:
                from ngramdb.estimating.pruning import prune_by_counts

                prune_by_counts(tx, entry, counts, name, overwrite)
            else:
                from ngramdb.editing.pruning import prune

                prune(
                    tx,
                    source,
                    name,
                    threshold=None if threshold is None else float(threshold),
                    max_ngrams=None if max_ngrams is None else operator.index(max_ngrams),
                    history_model=history_model and self._find_model(history_model, tx.manifest)[0],
                    overwrite=overwrite,
                )
            if name == source:
                tx.manifest.models[name] = in_class_of(entry, tx.manifest.models[name])
        return self.model(name)

    def mix(
        self,
        models: Sequence[str],
        name: str,
        *,
        weights: Sequence[float] | None = None,
        dev: Inputs = None,
        overwrite: bool = False,
        **reading: Any,
    ) -> "Model":
        """Make `name`, a mixture of the models, with these `weights` or with those that suit the text `dev` best."""
        from ngramdb.editing.mixing import mix
        from ngramdb.reading import ReadOptions

        if (weights is None) == (dev is None):
            raise NgramdbError("give either --weights or --dev")
        with self._store.write() as tx:
            names = [
                self._find_model(each, tx.manifest)[0] for each in ([models] if isinstance(models, str) else models)
            ]
            mix(tx, names, name, weights=weights, dev=dev, reading=ReadOptions(**reading), overwrite=overwrite)
        return self.model(name)


def _report(rows: list[dict[str, Any]]) -> "pl.DataFrame":
    import polars as pl

    claim_polars()
    kinds = {"ok": bool, "verdict": str, "contexts": int, "failed": int, "max_error": float, "tolerance": float}
    return pl.DataFrame(rows, {"model": str, **kinds, "failures": pl.List(pl.String)})
