"""Fetch the corpora behind the published figures. They keep their own licences, and are not part of ngramdb."""

import gzip
import re
import subprocess
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import click

from benchmarks.measure import program

WORD_OR_SIGN = re.compile(r"\w+(?:['-]\w+)*|[^\w\s]")
BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|\n\s*\n")
NOT_TEXT = {"README", "CONTENTS", "cats.txt"}
ENGLISH = ("gutenberg", "reuters/training", "reuters/test", "movie_reviews", "abc", "state_union", "inaugural")


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
def corpora(folder: Path) -> None:
    """Write brown.*.txt, mixed.*.txt and zh.txt into FOLDER. Needs micromamba and apt-get.

    brown is the Brown corpus. mixed adds novels, news, reviews, speeches and Europarl, all from NLTK's data, and the
    GCIDE dictionary. Each has a train, a dev and a test file. zh.txt is raw Chinese from Debian's fortunes-zh.
    """
    downloads = folder / "downloads"
    downloads.mkdir(parents=True, exist_ok=True)
    nltk = _from_conda(downloads / "nltk", "nltk_data=2022.05.27") / "lib/nltk_data/corpora"
    tagged = (line.split() for text in _read(nltk / "brown", "ascii") for line in text.splitlines())
    brown = [" ".join(pair.rsplit("/", 1)[0] for pair in pairs) for pairs in tagged if pairs]
    _deal(brown, folder, "brown")
    dictionary = _from_debian(downloads, "dict-gcide") / "usr/share/dictd/gcide.dict.dz"
    prose = chain(
        *(_read(nltk / name, "latin-1") for name in ENGLISH),
        _read(nltk / "europarl_raw", "utf-8"),
        [gzip.decompress(dictionary.read_bytes()).decode("latin-1")],
    )
    _deal(chain(brown, _tokenized(prose)), folder, "mixed")
    fortunes = (_from_debian(downloads, "fortunes-zh") / "usr/share/games/fortunes/chinese").read_text("utf-8")
    colours_and_dividers = r"\x1b\[[0-9;]*m|(?m:^%$)"
    (folder / "zh.txt").write_text(re.sub(colours_and_dividers, "", fortunes), "utf-8")


def _from_conda(prefix: Path, package: str) -> Path:
    if not prefix.exists():
        options = ["--yes", "--quiet", "--no-deps", "--channel", "conda-forge", "--prefix", str(prefix)]
        subprocess.run([program("micromamba"), "create", *options, package], check=True)
    return prefix


def _from_debian(downloads: Path, package: str) -> Path:
    if not (downloads / package).exists():
        subprocess.run([program("apt-get"), "download", "-qq", package], cwd=downloads, check=True)
        (archive,) = downloads.glob(f"{package}_*.deb")
        subprocess.run([program("dpkg"), "--extract", archive, downloads / package], check=True)
    return downloads / package


def _read(folder: Path, encoding: str) -> Iterator[str]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.name not in NOT_TEXT)
    return (path.read_text(encoding, errors="ignore") for path in files)


def _tokenized(texts: Iterable[str]) -> Iterator[str]:
    sentences = chain.from_iterable(map(BETWEEN_SENTENCES.split, texts))
    return filter(None, (" ".join(filter(str.isprintable, WORD_OR_SIGN.findall(each))) for each in sentences))


def _deal(sentences: Iterable[str], folder: Path, name: str) -> None:
    """Of each thousand sentences, numbers 450 to 499 are for dev and 950 to 999 for test."""
    splits: dict[str, list[str]] = {"train": [], "dev": [], "test": []}
    for number, sentence in enumerate(sentences):
        place = number % 1000
        splits["dev" if 450 <= place < 500 else "test" if place >= 950 else "train"].append(sentence + "\n")
    for split, lines in splits.items():
        (folder / f"{name}.{split}.txt").write_text("".join(lines), "utf-8")
