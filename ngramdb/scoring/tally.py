"""Running totals of scored text, and the warnings that they call for."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ngramdb.errors import warn
from ngramdb.scoring.scorer import TokenScores
from ngramdb.storage.manifest import TokenizerSettings


@dataclass(frozen=True)
class Tally:
    """`tokens` counts the words and each </s>. `known_log10_prob` leaves out the tokens that are OOVs."""

    sentences: int = 0
    tokens: int = 0
    oovs: int = 0
    zeros: int = 0
    stray_markers: int = 0
    log10_prob: float = 0.0
    known_log10_prob: float = 0.0

    @classmethod
    def of(cls, scores: TokenScores) -> Self:
        logs, sentences = scores.log10_prob, scores.sentences
        total, zeros = float(logs.sum()), 0
        if total == -np.inf:
            known, zeros = np.delete(logs, scores.oov).sum(), int(np.count_nonzero(logs == -np.inf))
        else:
            known = total - logs[scores.oov].sum()
        return cls(len(sentences), len(logs), len(scores.oov), zeros, sentences.stray_markers, total, float(known))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def report(self, tokenizer: TokenizerSettings) -> None:
        """Warn of text that does not suit the model."""
        words = self.tokens - self.sentences
        if 2 * self.oovs > words:
            lowercase = " --lowercase" if tokenizer.lowercase else ""
            warn(
                f"{self.oovs:,} of the text's {words:,} words are out of the model's vocabulary (OOV). Is it in "
                f"another language, case or --encoding, or is --column wrong? The model splits text with --tokenizer "
                f"{tokenizer.name}{lowercase}: raw prose needs one built with --tokenizer words, and Chinese with "
                "jieba or chars"
            )
        if self.stray_markers:
            warn(f"{self.stray_markers:,} stray <s> or </s> markers within sentences were scored as <unk>")
