"""One model, of a database or in a packed file."""

import html
import math
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, SupportsIndex

import numpy as np

from ngramdb.api.base import Inputs, PathLike
from ngramdb.arrays import to_table
from ngramdb.catalog.sources import FULL_CONTEXT_METHODS
from ngramdb.errors import NgramdbError
from ngramdb.execution.forking import claim_polars
from ngramdb.execution.resources import Resources
from ngramdb.markers import BOS, EOS, UNK
from ngramdb.packing import open_packed
from ngramdb.reading import ReadOptions
from ngramdb.scoring import generating
from ngramdb.scoring.batch import opened
from ngramdb.scoring.choosing import FileScorers, Scorers
from ngramdb.scoring.columns import UNITS, ScoreColumns
from ngramdb.scoring.perplexity import Perplexity, measure
from ngramdb.scoring.scorer import Distribution, PackedScorer, one_sentence
from ngramdb.storage.manifest import ModelEntry, Parameter
from ngramdb.tokenizing.sentences import unpad

if TYPE_CHECKING:
    import polars as pl

    from ngramdb.packing.layout import Header

# Text for the model's tokenizer, or tokens to use as they are.
Text = str | Sequence[str]


class Model:
    """A language model. Get one from `Database.model`, `Database.estimate` or `ngramdb.load`.

    It answers small questions in SQL, and packs itself once that is the faster way. The answers are the same.
    """

    def __init__(self, database: Any, name: str, entry: ModelEntry) -> None:
        self._start(name, entry, entry.id, database._scorers(name, entry), database.resources)
        self._origin: tuple[Any, ModelEntry] | None = database, entry
        self.parameters: list[Parameter] = list(entry.parameters)
        self.fallbacks: list[str] = list(entry.fallbacks)

    @classmethod
    def from_file(cls, path: Path, resources: Resources) -> Self:
        """The model in a file that `pack` wrote. It is named after the file."""
        model, packed = cls.__new__(cls), open_packed(path)
        scorers = FileScorers(PackedScorer(packed.path, packed))
        model._start(path.stem, packed.header, packed.header.recipe, scorers, resources)
        model._origin, model.parameters, model.fallbacks = None, [], []
        return model

    def _start(self, name: str, facts: "ModelEntry | Header", id: str, scorers: Scorers, resources: Resources) -> None:
        self.name, self.method, self.order = name, facts.method, facts.order
        self.ngram_count, self.normalized, self.tokenizer = facts.ngram_count, facts.normalized, scorers.tokenizer
        self._id, self._scorers, self._resources = id, scorers, resources

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if self._origin is None:
            return super().__reduce_ex__(protocol)
        database, entry = self._origin
        return Model, (database, self.name, entry)

    @property
    def stale(self) -> bool:
        """Whether text has been ingested since the model was estimated."""
        return self._origin is not None and self._origin[0]._store.read().is_stale(self._origin[1])

    def prob(self, word: str | int, context: Text = "") -> float:
        """P(word | context). No <s> is added: begin the context with one to ask about the start of a sentence."""
        history = self._context(context)
        if not isinstance(word, str | Integral):
            raise NgramdbError(f"`prob` takes one token, as a string or an integer id, not {word!r}")
        token = self._token(str(word))
        return 0.0 if token == BOS else self._scorers.choose().prob(history, token)

    def log10_prob(self, sentence: Text) -> float:
        """The log10 probability of one sentence, from its <s> to its </s>."""
        words = self.tokenizer.words(sentence) if isinstance(sentence, str) else _as_given(sentence, False)
        scorers = self._scorers
        return (scorers.packed or scorers.choose(6 * len(words))).log10_prob(words)

    def perplexity(self, inputs: Inputs, **reading: Any) -> Perplexity:
        """The perplexity of a text, with and without its OOVs. `reading` takes `column`, `encoding` and the like."""
        if not self.normalized:
            raise NgramdbError(
                f"{self.name} gives scores that do not sum to 1, so it has no perplexity: `score` gives the scores"
            )
        with opened(inputs, ReadOptions(**reading), self._scorers, self._resources) as batch:
            return measure(self.name, batch.choose(self._scorers), batch)

    def score(
        self,
        inputs: Inputs,
        output: PathLike | None = None,
        *,
        per: str = "document",
        prefix: str = "",
        overwrite: bool = False,
        **reading: Any,
    ) -> Any:
        """The input's rows, with log10_prob, token_count, oov_count and perplexity; or a row `per` sentence or token.

        The result is a frame: pandas for pandas, Arrow for Arrow, and otherwise polars. With `output`, the rows stream
        to that Parquet file, or to that folder with one file for each input. `prefix` goes before the new names.
        """
        from ngramdb.scoring.running import Pass

        if per not in UNITS:
            raise NgramdbError(f"--per must be document, sentence or token, not {per!r}")
        return Pass(
            self._scorers,
            self._resources,
            lambda batch, sources: ScoreColumns(batch.choose(self._scorers, sources), per, self.normalized),
            recipe=(self._id, per),
            row_for_row=per == "document",
            prefix=prefix,
            options=ReadOptions(**reading),
        ).run(inputs, output, overwrite)

    def score_expr(self, text: "str | pl.Expr" = "text") -> "pl.Expr":
        """A polars expression for a struct of the four columns of `score`, to use within a lazy query."""
        from ngramdb.scoring import expression

        return expression.scores(text, self.score)

    def predict(self, context: Text = "", top: int | None = 10) -> "pl.DataFrame":
        """The `top` likeliest next words, or all for None, as `word` and `prob`. No <s> is added to the context."""
        import polars as pl

        if top is not None and top < 1:
            raise NgramdbError(f"--top must be 1 or more, not {top}")
        history = self._context(context)
        words, probs = self._scorers.choose().top(history, min(top or self.ngram_count, self.ngram_count))
        claim_polars()
        return pl.DataFrame(to_table({"word": words, "prob": probs}))

    def generate(
        self,
        prompt: Text = "",
        *,
        seed: int | None = None,
        temperature: float = 1.0,
        count: int = 1,
        max_words: int = 100,
    ) -> str:
        """`count` random sentences that begin with the prompt, one a line. The same seed gives the same ones.

        A temperature below 1 favours likely words, and 0 always takes the likeliest.
        """
        if not 0 <= temperature < math.inf:
            raise NgramdbError(f"--temperature must be 0 or more, not {temperature}")
        for option, value, least in ("--count", count, 1), ("--max-words", max_words, 1), ("--seed", seed or 0, 0):
            if value < least:
                raise NgramdbError(f"{option} must be {least} or more, not {value}")
        start = self.tokenizer.words(prompt) if isinstance(prompt, str) else _as_given(prompt, False)
        random = np.random.default_rng(seed)

        def next_words(history: list[str]) -> Distribution:
            return self._scorers.choose().distribution(self._recent(history))

        sentences = (generating.sentence(next_words, start, random, temperature, max_words) for _ in range(count))
        return "\n".join(generating.as_text(words, self.tokenizer.settings) for words in sentences)

    def pack(self, output: PathLike, **options: Any) -> None:
        """Write the model as one memory-mapped file. See `Database.pack`."""
        self._database("pack").pack(output, model=self.name, **options)

    def export_arpa(self, output: PathLike, **options: Any) -> None:
        """Write the model as an ARPA file. See `Database.export_arpa`."""
        self._database("export-arpa").export_arpa(output, model=self.name, **options)

    def prune(self, name: str, **options: Any) -> "Model":
        """A smaller model of that name. See `Database.prune`."""
        return self._database("prune").prune(name=name, model=self.name, **options)

    def check(self, **options: Any) -> Any:
        """Whether every context sums to 1. See `Database.check`."""
        return self._database("check").check(model=self.name, **options)

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {self.method}, order {self.order}, {self.ngram_count:,} n-grams>"

    def _repr_html_(self) -> str:
        facts = [("method", self.method), ("order", str(self.order)), ("n-grams", f"{self.ngram_count:,}")]
        facts.append(("tokenizer", self.tokenizer.settings.name))
        for n in dict.fromkeys(each.n for each in self.parameters):
            values = [f"{each.name} = {each.value:.4g}" for each in self.parameters if each.n == n]
            shown = ", ".join(values[:8] + ["…"] * (len(values) > 8))
            facts.append(("parameters" if n is None else f"parameters of order {n}", shown))
        facts += [("fallback", fallback) for fallback in self.fallbacks]
        facts += [("stale", "text has been ingested since")] * self.stale
        rows = "".join(
            f'<tr><th>{name}</th><td style="text-align: left">{html.escape(text)}</td></tr>' for name, text in facts
        )
        return f"<table><caption>Model {html.escape(self.name)}</caption>{rows}</table>"

    def _database(self, command: str) -> Any:
        """The model's database, for a command that finds it there by name."""
        if self._origin is None:
            raise NgramdbError(f"`{command}` needs a model's tables, which a packed file lacks: use its database")
        database, entry = self._origin
        if database._find_model(self.name)[1].id != entry.id:
            raise NgramdbError(f"the model {self.name!r} has been replaced: get the new one with `Database.model`")
        return database

    def _context(self, context: Text) -> list[str]:
        words = self.tokenizer.words(context, True) if isinstance(context, str) else _as_given(context, True)
        if self.method in FULL_CONTEXT_METHODS and len(words) < self.order - 1 and words[:1] != [BOS]:
            raise NgramdbError(
                f"{self.method} has no estimate for a short context: give {self.order - 1} words, or begin with <s>"
            )
        return self._recent(words)

    def _recent(self, words: list[str]) -> list[str]:
        return words[max(0, len(words) - self.order + 1) :]

    def _token(self, word: str) -> str:
        """A word of the vocabulary as it is, such as one that `predict` gave; any other as the tokenizer reads it."""
        if self.tokenizer.split(word) == [word] or word in (UNK, BOS, EOS):
            return word
        if not len(self._scorers.choose().score(one_sentence([word])).oov):
            return word
        if len(tokens := self.tokenizer.phrase(word)) != 1:
            raise NgramdbError(
                f"`prob` takes one token, and {word!r} is {len(tokens)}: put all but the last in the context"
            )
        return tokens[0]


def _as_given(tokens: Sequence[object], keep_markers: bool) -> list[str]:
    if tokens is None or isinstance(tokens, bytes):
        raise NgramdbError(f"expected a string or a list of tokens, not {'None' if tokens is None else 'bytes'}")
    return unpad([str(token) for token in tokens], keep_markers)
