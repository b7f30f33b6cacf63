"""A database's tokenizer, for columns of text and for single short texts."""

import re
import unicodedata
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_numpy
from ngramdb.markers import BOS, EOS
from ngramdb.storage.manifest import TokenizerSettings
from ngramdb.tokenizing import rules, strings
from ngramdb.tokenizing.boundaries import BOUNDARIES
from ngramdb.tokenizing.rules import RULES, Encoded
from ngramdb.tokenizing.sentences import Sentences, unpad
from ngramdb.tokenizing.short import SHORT_RULES

# A space, or a letter or digit of a script that puts spaces between words: not Thai, Lao, kana or Chinese.
AFTER_SPACE = re.compile(r"\s|(?![\u0e00-\u0eff\u3040-\u9fff])\w")


class Tokenizer:
    """`root` is the folder that the path of the tokenizer's model file starts from."""

    def __init__(self, settings: TokenizerSettings, root: Path) -> None:
        self.settings = settings
        self.root = root

    @property
    def memory_per_byte(self) -> int:
        """About the most memory that reading and tokenizing take, for each byte of text."""
        return 20 if self.settings.name in ("whitespace", "kenlm") and self.settings.sentences != "auto" else 48

    def tokenize(self, text: pa.Array | pa.ChunkedArray) -> Sentences:
        """The sentences of a column of documents. A list of tokens is one sentence, and is used as given."""
        if isinstance(text, pa.ChunkedArray):
            text = text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
        rows = np.arange(len(text))
        if text.null_count:
            rows, text = rows[to_numpy(text.is_valid())], text.drop_null()
        if pa.types.is_nested(text.type):
            return Sentences.of(*rules.as_given(text), rows)
        if not pa.types.is_large_string(text.type):
            text = text.cast(pa.string())
        sentences, offsets = BOUNDARIES[self.settings.sentences](text)
        encode = self._by_rule if self.settings.name in RULES else self._by_library
        return Sentences.of(*encode(sentences), np.repeat(rows, np.diff(offsets)))

    def words(self, text: str, keep_markers: bool = False) -> list[str]:
        """One short text as one sentence. With `keep_markers` it is a phrase, whose <s> and </s> stay in place."""
        words = self.phrase(text) if keep_markers else self.split(text)
        return unpad(words, keep_markers) if BOS in words or EOS in words else words

    def phrase(self, text: str) -> list[str]:
        """The tokens that a text has within a sentence. Models such as GPT-2's give others at a sentence's start."""
        if self.settings.name.startswith("hf:") and AFTER_SPACE.match(text):
            lead, tokens = self.split("a"), self.split(f"a {text.lstrip()}")
            if tokens[: len(lead)] == lead:
                return tokens[len(lead) :]
        return self.split(text)

    def split(self, text: str) -> list[str]:
        """The tokens of one short text, with every marker left where it stands."""
        name = self.settings.name
        if self.settings.lowercase:
            text = text.lower() if text.isascii() else strings.lower(strings.from_list([text]))[0].as_py()
        if name in SHORT_RULES:
            return SHORT_RULES[name](text)
        from ngramdb.tokenizing import libraries

        return libraries.load(self.settings, self.root).split(unicodedata.normalize("NFC", text))

    def _by_rule(self, sentences: pa.Array) -> Encoded:
        return rules.encode(RULES[self.settings.name], sentences, self.settings.lowercase)

    def _by_library(self, sentences: pa.Array) -> Encoded:
        from ngramdb.tokenizing import libraries

        sentences = pc.utf8_trim_whitespace(sentences)
        sentences = strings.compose(strings.lower(sentences) if self.settings.lowercase else sentences)
        return libraries.load(self.settings, self.root).encode(sentences)
