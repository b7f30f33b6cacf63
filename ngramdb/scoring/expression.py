"""Document scores as a polars expression."""

from collections.abc import Callable

import polars as pl

FIELDS = {"log10_prob": pl.Float64, "token_count": pl.Int64, "oov_count": pl.Int64, "perplexity": pl.Float64}


def scores(text: str | pl.Expr, score: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.Expr:
    """A struct of FIELDS. Rows do not depend on each other, so a query that uses it still streams."""

    def of_batch(texts: pl.Series) -> pl.Series:
        return score(texts.to_frame("text")).select(FIELDS.keys()).to_struct()

    column = pl.col(text) if isinstance(text, str) else text
    return column.map_batches(of_batch, pl.Struct(FIELDS), is_elementwise=True).alias("score")
