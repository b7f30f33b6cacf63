"""From text to sentences of words, by one rule for training, scoring and queries.

The tokenizers in `SQL_TOKENIZERS` also exist as sql/tokenizing/NAME.sql. Each file defines `tokenize(text)`, which
equals `Tokenizer.split`: it leaves <s> and </s> where they stand. With `lowercase`, the call is
`tokenize(lower(nfc_normalize(text)))`: both sides lower one character at a time, with no rule for a final sigma.
"""

from ngramdb.tokenizing.sentences import Sentences
from ngramdb.tokenizing.settings import SQL_TOKENIZERS, adopt
from ngramdb.tokenizing.tokenizer import Tokenizer

__all__ = ["SQL_TOKENIZERS", "Sentences", "Tokenizer", "adopt"]
