"""Reading the words of a fixed vocabulary."""

import os
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import NgramdbError
from ngramdb.execution.resources import MIB
from ngramdb.reading import ReadOptions, Source, resolve
from ngramdb.reading.frames import is_frame
from ngramdb.storage.manifest import TokenizerSettings
from ngramdb.storage.transaction import Transaction
from ngramdb.tokenizing import Tokenizer

WordList = str | os.PathLike[str] | Iterable[str]
NUMBERED = r"^\s*(?:\S+\s+-?\d[\d.eE+-]*|\d+\s+\S+)\s*$"


def read_word_list(tx: Transaction, vocab: WordList | None) -> pa.Array | None:
    """A text file's words are split on white space and normalized as the corpus was.

    Those of a list, or of a table's column `word`, are taken as they are.
    """
    if vocab is None:
        return None
    if not (isinstance(vocab, str | os.PathLike) or is_frame(vocab)):
        if not isinstance(vocab, Iterable):
            raise NgramdbError(f"vocab takes a file or a list of words, not {vocab!r}: for a size, give vocab_size")
        vocab = [list(vocab)]  # type: ignore[list-item]
    corpus = tx.manifest.tokenizer or TokenizerSettings()
    settings = TokenizerSettings("kenlm" if corpus.name == "kenlm" else "whitespace", corpus.lowercase)
    tokenizer = Tokenizer(settings, tx.root)
    sources = resolve(vocab, ReadOptions(column="word"), settings, tx.scratch)
    words = [each.cast(pa.large_string()) for source in sources for each in _words(source, tokenizer)]
    if not any(map(len, words)):
        raise NgramdbError(f"the vocabulary {sources[0].name} lists no words")
    return pa.concat_arrays(words).unique()


def _words(source: Source, tokenizer: Tokenizer) -> Iterable[pa.Array]:
    for chunk in source.chunks(4 * MIB):
        text = chunk.read().text
        if source.is_text:
            lines = text.filter(pc.match_substring_regex(text, r"\S"))
            if len(lines) > 1 and pc.all(pc.match_substring_regex(lines, NUMBERED)).as_py():
                raise NgramdbError(f"the vocabulary {source.name} has a number beside each word: list only the words")
        elif not pa.types.is_nested(text.type):
            text = pa.FixedSizeListArray.from_arrays(text.drop_null(), 1)
        yield tokenizer.tokenize(text).words
