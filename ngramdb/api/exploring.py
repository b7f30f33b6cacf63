"""Asking questions of a database: SQL, corpus statistics and charts."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from duckdb import DuckDBPyRelation

from ngramdb.api.base import Base, Inputs, PathLike
from ngramdb.catalog import Session
from ngramdb.errors import NgramdbError, import_extra
from ngramdb.execution.queries import literal
from ngramdb.storage.manifest import WHOLE, CountSet, TokenizerSettings
from ngramdb.tokenizing import Tokenizer

if TYPE_CHECKING:
    from ngramdb.api.database import Database
    from ngramdb.exploring.drawing import Chart

# Text, which goes through the database's tokenizer, or tokens, which are used as given.
Phrase = str | Sequence[str]
MEASURES = ("log_likelihood", "pmi", "t_score", "log_dice", "count")


class Exploring(Base):
    """Each statistic runs the macro of its name and returns a DuckDB relation. `top` keeps only its first rows."""

    def sql(
        self, query: str, params: Sequence[Any] | Mapping[str, Any] | None = None, **tables: Any
    ) -> DuckDBPyRelation:
        """Run SQL on the views and macros. Read the relation with `.pl()`, `.df()` or `.fetchall()`.

        `params` fills `?` or `$name`. Each further keyword is a frame or Arrow table that the query can name.
        The relation reads the database as it is now, also after later writes. What `create table` makes stays with
        this object; temporary tables and variables last until the database next changes.
        """
        return self._session.sql(self._store.read(), query, params, tables)

    def ngram_count(self, text: Phrase) -> int:
        """How often an n-gram occurs in the corpus."""
        tokens, counts = self._tokens(text), self._require_counts()
        if len(tokens) > counts.order:
            raise NgramdbError(f"{text!r} has {len(tokens)} tokens, and the counts go up to order {counts.order}")
        return self.sql("from ngram_count(?)", [tokens]).fetchall()[0][0]

    def collocations(
        self,
        word: Phrase | None = None,
        *,
        span: int = 1,
        min_count: int = 1,
        measure: str = "log_likelihood",
        top: int | None = None,
    ) -> DuckDBPyRelation:
        """Pairs of words that go together: adjacent, or within `span` places. With a word, the pairs that hold it.

        `measure` ranks them: log_likelihood, pmi, t_score, log_dice or count.
        """
        if (measure := measure.replace("-", "_")) not in MEASURES:
            raise NgramdbError(f"there is no measure {measure!r}: choose {', '.join(MEASURES)}")
        if span < 1:
            raise NgramdbError(f"--span must be 1 or more, not {span}")
        counts = self._store.read().counts.get(WHOLE)
        if span > 1 or counts is None or counts.order < 2:
            self._require_text()
        return self._first("from collocations(?, ?, ?, ?)", [self._word(word), span, min_count, measure], top)

    def keyness(self, by: str, target: Any, reference: Any = None, *, top: int | None = None) -> DuckDBPyRelation:
        """The words typical of the documents whose column `by` is `target`, against `reference` or all the others."""
        return self._first("from keyness(?, ?, ?)", [self._column(by), target, reference], top)

    def concordance(self, phrase: Phrase, *, width: int = 5, top: int | None = None) -> DuckDBPyRelation:
        """Each occurrence of a word or phrase, with `width` words on each side and its document's columns."""
        self._require_text()
        if width < 0:
            raise NgramdbError(f"--width must be 0 or more, not {width}")
        return self._first("from concordance(?, ?)", [self._tokens(phrase), width], top)

    def trend(self, phrase: Phrase, by: str) -> DuckDBPyRelation:
        """How often a word or phrase is used, for each value of the documents' column `by`."""
        return self.sql("from trend(?, ?)", [self._tokens(phrase), self._column(by)])

    def dispersion(self, word: Phrase | None = None, *, by: str = "doc_id", top: int | None = None) -> DuckDBPyRelation:
        """Each word's document frequency, and how evenly it is spread over documents or the values of a column."""
        return self._first("from dispersion(?, ?)", [self._word(word), self._column(by)], top)

    def coverage(self, inputs: Inputs, **reading: Any) -> DuckDBPyRelation:
        """The share of a text's n-grams that the corpus has never seen, by order."""
        from ngramdb.exploring.texts import tokenized
        from ngramdb.reading import ReadOptions

        self._require_counts()
        with tokenized(inputs, ReadOptions(**reading), self._tokenizer(), self.resources) as path:
            texts = f"read_parquet({literal(glob.escape(str(path)))}, hive_partitioning = false)"
            rows = self.sql(f"with _input as (from {texts}) from coverage_of('_input')").to_arrow_table()
        return self.sql("from _rows", _rows=rows)

    def plot(
        self, chart: str, *arguments: Any, output: PathLike | None = None, overwrite: bool = False, **options: Any
    ) -> "Chart":
        """An Altair chart, also saved if `output` names a PNG, SVG or HTML file.

        "zipf";  "good-turing";  "adjusted-counts", model=, order=;  "perplexity", inputs, and the options of `compare`;
        "trend", phrases, by=;  "surprisal", text, model=.
        """
        import_extra("altair", "plot")
        from ngramdb.exploring import charts, drawing, saving

        if output is not None:
            saving.check_output(Path(output), drawing.SUFFIXES)
        drawn = charts.draw(cast("Database", self), chart, arguments, options)
        if output is not None:
            drawing.save_chart(drawn, Path(output), overwrite)
        return drawn

    def _repr_html_(self) -> str | None:
        from ngramdb.exploring.notebook import summary_html

        return None if self._store.is_vacant() else summary_html(str(self.path), cast("Database", self).info())

    @cached_property
    def _session(self) -> Session:
        return Session(self.path, self.resources)

    def _first(self, query: str, params: list[Any], top: int | None) -> DuckDBPyRelation:
        if top is not None and top < 0:
            raise NgramdbError(f"--top cannot be negative, as {top} is")
        return self.sql(query if top is None else f"{query} limit {int(top)}", params)

    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self._store.read().tokenizer or TokenizerSettings(), self.path)

    def _tokens(self, phrase: Phrase) -> list[str]:
        if isinstance(phrase, str):
            tokens = self._tokenizer().phrase(phrase)
        else:
            tokens = [str(token) for token in (phrase if isinstance(phrase, Iterable) else [phrase])]
        if not tokens:
            raise NgramdbError(f"{phrase!r} has no words")
        return tokens

    def _word(self, word: Phrase | None) -> list[str] | None:
        tokens = None if word is None else self._tokens(word)
        if tokens and len(tokens) > 1:
            raise NgramdbError(f"give one word: the tokenizer splits {word!r} into {tokens}")
        return tokens

    def _column(self, name: str) -> str:
        self._require_text()
        columns = self.sql("from documents").columns
        if not isinstance(name, str) or name.lower() not in map(str.lower, columns):
            raise NgramdbError(f"the documents have no column {name!r}: choose from {', '.join(columns)}")
        return name

    def _require_counts(self) -> CountSet:
        if (counts := self._store.read().counts.get(WHOLE)) is None:
            raise NgramdbError(f"{self.path} has no counts: run `ngramdb count`")
        return counts

    def _require_text(self) -> None:
        if not self._store.read().inputs:
            raise NgramdbError(f"{self.path} holds no text, which this needs: add some with `ngramdb ingest`")
