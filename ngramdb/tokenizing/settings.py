"""Checking the tokenizer options, and giving a database its own copy of the tokenizer's model."""

from pathlib import Path

from ngramdb.errors import NgramdbError, import_extra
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
            draft.write_bytes(_fetch(kind, origin))
        file = job.file(MODEL_FILES[kind], 1)
    elif name != "jieba":
        raise NgramdbError(
            f"there is no tokenizer {name!r}: choose {', '.join(RULES)}, jieba, hf:NAME or sentencepiece:PATH"
        )
    settings = TokenizerSettings(name, bool(lowercase), sentences, file)
    libraries.load(settings, job.root)
    return settings


def has_changed(settings: TokenizerSettings, root: Path) -> bool:
    """Whether the local file that the tokenizer was copied from now holds another model."""
    if settings.file is None:
        return False
    path = _local_path(*settings.name.split(":", 1))
    return path.is_file() and path.read_bytes() != (root / settings.file.path).read_bytes()


def _local_path(kind: str, origin: str) -> Path:
    path = Path(origin).expanduser()
    return path / MODEL_FILES[kind] if path.is_dir() else path


def _fetch(kind: str, origin: str) -> bytes:
    """A model's file. `origin` is the file, a folder that holds it, or a model's name on Hugging Face's hub."""
    path = _local_path(kind, origin)
    hub = kind == "hf" and not path.exists() and path.suffix != ".json" and import_extra("tokenizers", "subwords")
    try:
        return hub.Tokenizer.from_pretrained(origin).to_str().encode() if hub else path.read_bytes()
    except Exception as error:  # The hub's client raises many kinds.
        raise NgramdbError(f"cannot get the tokenizer {kind}:{origin}: {error}") from None
