"""The methods that put a database's models to work. Those that use one model are described on `Model`."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ngramdb.api.base import Base, Inputs, PathLike
from ngramdb.catalog import Session
from ngramdb.storage.manifest import ModelEntry

if TYPE_CHECKING:
    import polars as pl

    from ngramdb.api.model import Text
    from ngramdb.scoring.choosing import DatabaseScorers
    from ngramdb.scoring.perplexity import Perplexity


class Scoring(Base):
    def perplexity(self, inputs: Inputs, *, model: str | None = None, **reading: Any) -> "Perplexity":
        """The perplexity of a text, with and without its OOVs."""
        return self.model(model).perplexity(inputs, **reading)

    def score(self, inputs: Inputs, output: PathLike | None = None, *, model: str | None = None, **options: Any) -> Any:
        """The input's rows with their scores, as a frame or written to `output`. See `Model.score`."""
        return self.model(model).score(inputs, output, **options)

    def prob(self, word: str | int, context: "Text" = "", *, model: str | None = None) -> float:
        """P(word | context). No <s> is added."""
        return self.model(model).prob(word, context)

    def predict(self, context: "Text" = "", top: int | None = 10, *, model: str | None = None) -> "pl.DataFrame":
        """The `top` likeliest next words, or all for None."""
        return self.model(model).predict(context, top)

    def generate(self, prompt: "Text" = "", *, model: str | None = None, **options: Any) -> str:
        """Random sentences, one a line. See `Model.generate`."""
        return self.model(model).generate(prompt, **options)

    def classify(
        self,
        inputs: Inputs,
        output: PathLike | None = None,
        *,
        by: str | None = None,
        name: str | None = None,
        uniform_priors: bool = False,
        prefix: str = "",
        overwrite: bool = False,
        **reading: Any,
    ) -> Any:
        """The input's rows with the `predicted` class, its `posterior`, and `posterior_LABEL` for every class.

        The classes are the models that `estimate(by=...)` made; its `by` and `name` choose among several sets.
        Inputs and results are as for `score`.
        """
        from ngramdb.reading import ReadOptions
        from ngramdb.scoring.classifying import ClassColumns, classes
        from ngramdb.scoring.running import Pass

        models = self._store.read().models
        names = classes(models, by, name)
        entries = [models[each] for each in names.values()]
        priors = [1.0 if uniform_priors else entry.prior or 0.0 for entry in entries]
        scorers = [self._scorers(each, models[each]) for each in names.values()]
        return Pass(
            scorers[0],
            self.resources,
            lambda batch, sources: ClassColumns(list(names), priors, [batch.choose(each, sources) for each in scorers]),
            recipe=(list(names), priors, [entry.id for entry in entries]),
            row_for_row=True,
            prefix=prefix,
            options=ReadOptions(**reading),
        ).run(inputs, output, overwrite)

    def pack(self, output: PathLike, *, model: str | None = None, **options: Any) -> None:
        """Write a model, with its vocabulary and tokenizer, as one memory-mapped file that `ngramdb.load` opens.

        `bits` quantizes its values. `bloom=True` writes an approximate Bloom-filter model, with an `error_rate`.
        A different file is replaced only with `overwrite=True`.
        """
        from ngramdb.packing.pack import pack

        manifest = self._store.read()
        _, entry = self._find_model(model, manifest)
        with self._runner() as runner:
            pack(self.path, manifest, entry, Path(output), runner, **options)

    def export_arpa(self, output: PathLike, *, model: str | None = None, overwrite: bool = False) -> None:
        """Write a model as an ARPA file, which KenLM, SRILM and speech recognizers read."""
        from ngramdb.arpa.export import export_arpa

        _, entry = self._find_model(model)
        with self._runner() as runner:
            export_arpa(self.path, entry, Path(output), runner, overwrite=overwrite)

    def _scorers(self, name: str, entry: ModelEntry) -> "DatabaseScorers":
        """They are kept, so that separate calls on one model add up to a reason to pack it."""
        from ngramdb.scoring.choosing import DatabaseScorers

        held = self._kept_scorers.get(name)
        if held is None or (held.entry is not entry and held.entry != entry):
            held = self._kept_scorers[name] = DatabaseScorers(
                self.path, entry, self.resources, lambda: self._scoring_session
            )
        return held

    @cached_property
    def _scoring_session(self) -> Session:
        """Not that of `sql`, whose relations run when they are read and must still see the whole database then."""
        return Session(self.path, self.resources)

    @cached_property
    def _kept_scorers(self) -> dict[str, "DatabaseScorers"]:
        return {}
