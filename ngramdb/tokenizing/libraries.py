"""The tokenizers that run on a library: jieba, Hugging Face's and SentencePiece."""

import itertools
import re
from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_arrow, to_numpy
from ngramdb.errors import NgramdbError, import_extra
from ngramdb.storage.manifest import TokenizerSettings
from ngramdb.tokenizing import rules, strings
from ngramdb.tokenizing.rules import Encoded

_MARKER = re.compile(r"(?<!\S)(<unk>|</?s>)(?!\S)")


class Library(ABC):
    @abstractmethod
    def cut(self, text: str) -> list[str]:
        """The library's own tokens for a text."""

    @abstractmethod
    def encode(self, sentences: pa.Array) -> Encoded:
        """What `split` gives for each sentence."""

    def split(self, text: str) -> list[str]:
        """A marker that stands alone is kept from the library, which would cut it up."""
        if "<" not in text:
            return self.cut(text.strip())
        pieces = enumerate(_MARKER.split(text))
        return [token for i, piece in pieces for token in ([piece] if i % 2 else self.cut(piece.strip()))]


class Jieba(Library):
    def __init__(self) -> None:
        self._cut = import_extra("rjieba", "chinese").cut

    def cut(self, text: str) -> list[str]:
        return " ".join(self._cut(text)).split()

    def encode(self, sentences: pa.Array) -> Encoded:
        spaced = [" ".join(self.split(text) if "<" in text else self._cut(text)) for text in sentences.to_pylist()]
        return rules.encode(rules.between_spaces, strings.from_list(spaced))


class Subwords(Library):
    """A library whose batch call gives ids."""

    @abstractmethod
    def ids(self, sentences: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """All ids, and each sentence's offsets among them."""

    @abstractmethod
    def names(self) -> list[str]:
        """The token of each id."""

    def unnamed(self, sentences: pa.Array, ids: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """The positions of the tokens that their ids do not name, and those tokens."""
        return np.empty(0, np.int64), []

    @cached_property
    def _vocabulary(self) -> pa.Array:
        return strings.from_list(self.names())

    def encode(self, sentences: pa.Array) -> Encoded:
        ids, offsets = self.ids(sentences)
        # Tokens that are not the library's get ids past its own.
        named = len(self._vocabulary)
        places, extra = self.unnamed(sentences, ids, offsets)
        ids[places] = named + np.arange(len(extra))
        data, bounds = strings.unpack(sentences)
        odd = np.unique(np.searchsorted(bounds, np.flatnonzero(data == ord("<")), "right")) - 1
        if len(odd):
            # These few sentences may hold markers, and are cut again one at a time.
            again = list(map(self.split, sentences.take(to_arrow(odd)).to_pylist()))
            ids = np.append(ids, named + len(extra) + np.arange(sum(map(len, again))))
            extra += itertools.chain.from_iterable(again)
            offsets = np.append(offsets, offsets[-1] + np.cumsum([len(each) for each in again]))
            order = np.arange(len(sentences))
            order[odd] = len(sentences) + np.arange(len(odd))
            lists = pa.LargeListArray.from_arrays(to_arrow(offsets), to_arrow(ids))
            flat, offsets = strings.flatten(lists.take(to_arrow(order)))
            ids = to_numpy(flat)
        is_used = np.zeros(named + len(extra), bool)
        is_used[ids] = True
        names = pa.concat_arrays([self._vocabulary, strings.from_list(extra)])
        words = names.filter(to_arrow(is_used)).dictionary_encode()
        numbers = np.zeros(len(is_used), np.int32)
        numbers[is_used] = to_numpy(words.indices)
        return words.dictionary, numbers.take(ids), offsets


class HuggingFace(Subwords):
    # Control characters: they keep ASCII text ASCII, which Python passes on without converting it.
    SEPARATOR = "\x01\x7f\x02"
    PROBE = ("The first one.", "then 2 more", "", "中文", "x")
    JOINED_SENTENCES = 256

    def __init__(self, path: Path) -> None:
        library = import_extra("tokenizers", "subwords")
        model = library.Tokenizer.from_file(str(path))
        model.padding = model.truncation = None
        model.add_special_tokens([library.AddedToken(self.SEPARATOR, normalized=False, special=True)])
        self._model = model.compile()

    def cut(self, text: str) -> list[str]:
        return self._model.tokenize(text, add_special_tokens=False)

    def names(self) -> list[str]:
        ids = range(max(self._model.get_vocab().values()) + 1)
        return [self._model.id_to_token(each) or "" for each in ids]

    def ids(self, sentences: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        if self._can_join and len(sentences):
            ids, offsets = self._joined(sentences)
            if len(offsets) == len(sentences) + 1:
                return ids, offsets
        return self._apart(sentences)

    @cached_property
    def _can_join(self) -> bool:
        """Some models treat the start of the input unlike the text after a special token."""
        probe = strings.from_list(self.PROBE)
        return all(map(np.array_equal, self._joined(probe), self._apart(probe)))

    def _apart(self, sentences: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        encodings = self._model.encode_batch(sentences.to_pylist(), add_special_tokens=False)
        ids = np.concatenate([np.zeros(0, np.int64), *(np.from_dlpack(each.ids_dlpack) for each in encodings)])
        return ids, strings.offsets_of(np.fromiter(map(len, encodings), np.int64))

    def _joined(self, sentences: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """Many sentences as one input: fetching each one's ids by itself takes as long as finding them."""
        starts = np.append(np.arange(0, len(sentences), self.JOINED_SENTENCES), len(sentences))
        separator = strings.from_list([self.SEPARATOR]).cast(sentences.type)[0]
        joined = pc.binary_join(pa.LargeListArray.from_arrays(to_arrow(starts), sentences), separator)
        ids, offsets = self._apart(joined)
        is_separator = ids == self._model.token_to_id(self.SEPARATOR)
        separators = np.flatnonzero(is_separator)
        ends = np.append(separators - np.arange(len(separators)), offsets - np.searchsorted(separators, offsets))
        return ids[~is_separator], np.sort(ends)


class SentencePiece(Subwords):
    def __init__(self, path: Path) -> None:
        self._model = import_extra("sentencepiece", "subwords").SentencePieceProcessor(model_proto=path.read_bytes())

    def cut(self, text: str) -> list[str]:
        return self._model.encode_as_pieces(text)

    def names(self) -> list[str]:
        return self._model.id_to_piece(list(range(self._model.get_piece_size())))

    def ids(self, sentences: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        lists = self._model.encode_as_numpy(sentences.to_pylist(), num_threads=1) if len(sentences) else []
        ids = np.concatenate([np.zeros(0, np.int32), *lists])
        return ids, strings.offsets_of(np.fromiter(map(len, lists), np.int64))

    def unnamed(self, sentences: pa.Array, ids: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """Characters that the model never saw share one id, but keep their own text as pieces."""
        places = np.flatnonzero(ids == self._model.unk_id())
        owners = np.searchsorted(offsets, places, "right") - 1
        rows, numbers = np.unique(owners, return_inverse=True)
        texts = sentences.take(to_arrow(rows)).to_pylist()
        pieces = self._model.encode_as_pieces(texts, num_threads=1) if texts else []
        return places, [
            pieces[i][j] for i, j in zip(numbers.tolist(), (places - offsets[owners]).tolist(), strict=True)
        ]


@lru_cache(8)
def load(settings: TokenizerSettings, root: Path) -> Library:
    """The library's tokenizer, loaded once in each process."""
    if settings.file is None:
        return Jieba()
    try:
        return (HuggingFace if settings.name.startswith("hf:") else SentencePiece)(root / settings.file.path)
    except (OSError, RuntimeError, ValueError) as error:
        raise NgramdbError(f"cannot load the tokenizer {settings.name}: {error}") from None
