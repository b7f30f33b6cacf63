"""Checking the tokenizer options, and giving a database its own copy of the tokenizer's model."""

from ngramdb.errors import NgramdbError
from ngramdb.storage.files import replacing
from ngramdb.storage.jobs import Job
from ngramdb.storage.manifest import TokenizerSettings
from ngramdb.tokenizing.boundaries import BOUNDARIES
from ngramdb.tokenizing.rules import RULES

SQL_TOKENIZERS = tuple(RULES)
MODEL_FILES = {"hf": "tokenizer.json", "sentencepiece": "tokenizer.model"}


def adopt(name: str | None, lowercase: bool | None, sentences: str | None, job: Job) -> TokenizerSettings:
    """Settings whose model file, if there is one, is among the job's files. None stands for the default."""
    default = TokenizerSettings()
    name = default.name if name is None else name
    sentences = default.sentences if sentences is None else sentences
    if sentences not in BOUNDARIES:
        raise NgramdbError(f"--sentences must be line, document or auto, not {sentences!r}")
    if name in RULES:
        return TokenizerSettings(name, bool(lowercase), sentences)
    from ngramdb.tokenizing import libraries

    kind, _, origin = name.partition(":")
    file = None
    if kind in MODEL_FILES and origin:
        with replacing(job.path(MODEL_FILES[kind])) as draft:
            draft.write_bytes(libraries.fetch(kind, origin))
        file = job.file(MODEL_FILES[kind], 1)
    elif name != "jieba":
        raise NgramdbError(
            f"there is no tokenizer {name!r}: choose {', '.join(RULES)}, jieba, hf:NAME or sentencepiece:PATH"
        )
    settings = TokenizerSettings(name, bool(lowercase), sentences, file)
    libraries.load(settings, job.root)
    return settings
