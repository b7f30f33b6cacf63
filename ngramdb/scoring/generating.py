"""Drawing sentences from a model, a word at a time."""

import re
from collections.abc import Callable

import numpy as np

from ngramdb.markers import BOS, EOS, UNK
from ngramdb.scoring.scorer import Distribution
from ngramdb.storage.manifest import TokenizerSettings

BLOCK_WORDS = 1024
_CHINESE = r"[\u3000-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]"


def sentence(
    next_words: Callable[[list[str]], Distribution],
    prompt: list[str],
    random: np.random.Generator,
    temperature: float,
    max_words: int,
) -> list[str]:
    """The prompt, and the words drawn after it until </s> comes or there are `max_words` of them."""
    words = [BOS, *prompt]
    for _ in range(max_words):
        if (word := _draw(next_words(words), random, temperature)) == EOS:
            break
        words.append(word)
    return words[1:]


def _draw(distribution: Distribution, random: np.random.Generator, temperature: float) -> str:
    """A word, with a chance in proportion to p^(1 / temperature). It is <unk> only if nothing else can come."""
    words, weights = distribution
    if words[0].as_py() == UNK and weights[1:].any():
        words, weights = words[1:], weights[1:]
    if temperature == 0:
        return words[int(weights.argmax())].as_py()
    if temperature != 1:
        weights = (weights / weights.max()) ** (1 / temperature)
    return words[_place(weights, random.random())].as_py()


def _place(weights: np.ndarray, share: float) -> int:
    """Where the running sum passes this share of the total. It is found by blocks, since `cumsum` is slow."""
    blocks = np.cumsum(np.add.reduceat(weights, np.arange(0, len(weights), BLOCK_WORDS)))
    block = int(np.searchsorted(blocks, share * blocks[-1], "right"))
    bounds = np.cumsum(weights[block * BLOCK_WORDS :][:BLOCK_WORDS])
    # The two sums of a block may round differently.
    rest = min(share * blocks[-1] - (blocks[block - 1] if block else 0), np.nextafter(bounds[-1], 0))
    return block * BLOCK_WORDS + int(np.searchsorted(bounds, rest, "right"))


def as_text(words: list[str], tokenizer: TokenizerSettings) -> str:
    """Tokens with spaces between them, but for Chinese that the tokenizer cut up."""
    text = " ".join(words)
    return re.sub(f"(?<={_CHINESE}) | (?={_CHINESE})", "", text) if tokenizer.name in ("jieba", "chars") else text
