"""Taking text to counts, and looking after a database."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ngramdb.api.base import Inputs, take_reading
from ngramdb.api.estimating import Estimating
from ngramdb.corpus.ingest import ingest, settle_tokenizer
from ngramdb.counting import count_sets
from ngramdb.counting.word_list import WordList, read_word_list
from ngramdb.estimating.asking import Asked
from ngramdb.reading import ReadOptions
from ngramdb.storage.manifest import WHOLE

if TYPE_CHECKING:
    import polars as pl


class Building(Estimating):
    def build(
        self,
        inputs: Inputs,
        *,
        order: int | None = None,
        tokenizer: str | None = None,
        lowercase: bool | None = None,
        sentences: str | None = None,
        vocab: WordList | None = None,
        vocab_size: int | None = None,
        min_count: int | None = None,
        overwrite: bool = False,
        **options: Any,
    ) -> None:
        """`ingest`, `count` and `estimate` as one change, with the options of all three.

        The corpus is exactly these inputs. A database that holds others needs `overwrite`, which removes them.
        """
        reading = take_reading(options)
        asked, how = Asked.of(order=order, overwrite=overwrite, **options), ReadOptions(**reading)
        with self._store.write() as tx:
            # All that can be refused comes before the long steps.
            settle_tokenizer(tx, tokenizer, lowercase, sentences, replace_all=overwrite)
            words = count_sets.choose_words(read_word_list(tx, vocab), vocab_size, min_count)
            dev = asked.open_dev(tx, reading)
            ingest(tx, inputs, how, overwrite=overwrite, whole=True, check=partial(asked.check_names, tx))
            asked.check_documents(tx)
            held = tx.manifest.counts.get(WHOLE)
            counted_order = max(asked.order, held.order) if asked.order and held and not overwrite else asked.order
            count_sets.count(tx, counted_order, None, words, overwrite)
            asked.estimate(tx, dev)

    def ingest(
        self,
        inputs: Inputs,
        *,
        tokenizer: str | None = None,
        lowercase: bool | None = None,
        sentences: str | None = None,
        overwrite: bool = False,
        **reading: Any,
    ) -> None:
        """Tokenize the inputs and add them to the corpus, skipping those that it holds.

        The first ingest fixes `tokenizer`, `lowercase` and `sentences`. `overwrite` replaces a file that has changed.
        `reading` takes `column`, `encoding`, `input_format` and `documents`.
        """
        options = ReadOptions(**reading)
        with self._store.write() as tx:
            settle_tokenizer(tx, tokenizer, lowercase, sentences)
            ingest(tx, inputs, options, overwrite=overwrite)

    def count(
        self,
        order: int | None = None,
        *,
        by: str | Sequence[str] | None = None,
        vocab: WordList | None = None,
        vocab_size: int | None = None,
        min_count: int | None = None,
        overwrite: bool = False,
    ) -> None:
        """Count n-grams up to `order`, and with `by` also within each group of documents.

        `vocab` (a file or a list of words), `vocab_size` or `min_count` fixes the vocabulary: other words become
        <unk>. What is not given stays as it was.
        """
        order = None if order is None else count_sets.checked_order(order)
        columns = [name.strip() for name in by.split(",")] if isinstance(by, str) else by
        with self._store.write() as tx:
            words = count_sets.choose_words(read_word_list(tx, vocab), vocab_size, min_count)
            count_sets.count(tx, order, columns, words, overwrite)

    def import_counts(self, inputs: Inputs, *, encoding: str = "utf-8", overwrite: bool = False) -> None:
        """Load n-grams with their counts: lines of words, a tab and a count, or a table of `ngram` and `count`."""
        from ngramdb.counting.imported import import_counts

        with self._store.write() as tx:
            import_counts(tx, inputs, encoding, overwrite)

    def info(self) -> "pl.DataFrame":
        """One row for the corpus, each count set and each model."""
        from ngramdb.catalog.summary import summarize

        return summarize(self.path, self._store.read())

    def drop(self, model: str) -> None:
        """Remove a model. Its files go with a later write, once readers have had time to finish."""
        with self._store.write() as tx:
            name, _ = self._find_model(model, tx.manifest)
            del tx.manifest.models[name]
