"""Reading the words of a fixed vocabulary."""

import os
from collections.abc import Iterable

import pyarrow as pa
from msgspec.structs import replace

from ngramdb.errors import NgramdbError
from ngramdb.execution.resources import MIB
from ngramdb.reading import ReadOptions, resolve
from ngramdb.storage.manifest import TokenizerSettings
from ngramdb.storage.transaction import Transaction
from ngramdb.tokenizing import Tokenizer


def read_word_list(tx: Transaction, vocab: str | os.PathLike[str] | Iterable[str] | None) -> pa.Array | None:
    """A file's words are split on white space and normalized as the corpus was. A list's are taken as they are."""
    if vocab is None:
        return None
    corpus = tx.manifest.tokenizer or TokenizerSettings()
    settings = replace(corpus, name="whitespace", sentences="line", file=None)
    tokenizer = Tokenizer(settings, tx.root)
    inputs = vocab if isinstance(vocab, str | os.PathLike) else [list(vocab)]
    sources = resolve(inputs, ReadOptions(), settings, tx.scratch)
    words = [tokenizer.tokenize(chunk.read().text).words for source in sources for chunk in source.chunks(4 * MIB)]
    if not any(map(len, words)):
        raise NgramdbError(f"the vocabulary {sources[0].name} lists no words")
    return pa.concat_arrays([each.cast(pa.large_string()) for each in words]).unique()
