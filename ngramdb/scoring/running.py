"""One pass that adds columns to documents, with its result as a frame or as files."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ngramdb.execution.forking import claim_polars
from ngramdb.execution.resources import Resources
from ngramdb.reading import ReadOptions, Source
from ngramdb.reading.columns import text_column
from ngramdb.reading.frames import FRAME
from ngramdb.scoring import outputs
from ngramdb.scoring.annotating import Annotator, Columns, Rows, pieces, refuse_clash
from ngramdb.scoring.batch import Batch, opened
from ngramdb.scoring.choosing import Scorers
from ngramdb.scoring.tally import Tally
from ngramdb.storage.jobs import fingerprint


@dataclass(frozen=True)
class Pass:
    """`columns` readies the models for the sources that are to be read. `recipe` is what decides their values."""

    scorers: Scorers
    resources: Resources
    columns: Callable[[Batch, Sequence[Source]], Columns]
    recipe: Any
    row_for_row: bool
    prefix: str
    options: ReadOptions

    def run(self, inputs: Any, output: str | os.PathLike[str] | None, overwrite: bool) -> Any:
        """A frame, or with an output None."""
        return self._frame(inputs) if output is None else self._write(inputs, output, overwrite)

    def _write(self, inputs: Any, output: str | os.PathLike[str], overwrite: bool) -> None:
        with opened(inputs, self.options, self.scorers, self.resources) as batch:
            recipe = fingerprint(self.recipe, self.prefix)
            tally = outputs.write(batch, output, recipe, lambda sources: self._annotator(batch, sources), overwrite)
        tally.report(self.scorers.tokenizer.settings)

    def _frame(self, inputs: Any) -> Any:
        """A pandas frame or an Arrow table for one of those, and a polars frame for any other input."""
        kind = type(inputs).__module__.partition(".")[0], type(inputs).__name__
        if isinstance(inputs, pa.Table):
            return self._table(inputs)
        if kind == ("pandas", "DataFrame"):
            if not self.row_for_row:
                return self._table(inputs).to_pandas()
            added = self._added(inputs, inputs.columns)
            return inputs.assign(**{name: added[name].to_pandas().array for name in added.column_names})
        import polars as pl

        claim_polars()
        if kind == ("polars", "DataFrame") and self.row_for_row:
            column = text_column(FRAME, inputs.clear().to_arrow().schema, self.options.column)
            return inputs.hstack(pl.DataFrame(self._added(inputs.select(column), inputs.columns)))
        return pl.DataFrame(self._table(inputs))

    def _table(self, inputs: Any) -> pa.Table:
        with opened(inputs, self.options, self.scorers, self.resources) as batch:
            rows = Rows(list(pieces(self._annotator(batch, batch.sources), batch, batch.sources, batch.is_on_cluster)))
            table = pa.concat_tables(rows)
        rows.tally.report(self.scorers.tokenizer.settings)
        return table

    def _added(self, frame: Any, names: Sequence[Any]) -> pa.Table:
        """Only the new columns, so that a frame's own need no conversion back."""
        with opened(frame, self.options, self.scorers, self.resources) as batch:
            annotator, tables = self._annotator(batch, batch.sources), []
            tally = Tally()
            for piece in pieces(annotator, batch, batch.sources, batch.is_on_cluster):
                tables.append(piece.added.load())
                refuse_clash(FRAME, names, tables[-1].column_names)
                tally += piece.tally
        tally.report(self.scorers.tokenizer.settings)
        return pa.concat_tables(tables)

    def _annotator(self, batch: Batch, sources: Sequence[Source]) -> Annotator:
        return Annotator(self.columns(batch, sources), self.prefix)
