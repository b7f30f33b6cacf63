"""Writing annotated documents to one Parquet file, or to a folder with a file for each input."""

import itertools
import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pyarrow import fs

from ngramdb.errors import NgramdbError
from ngramdb.reading import Source
from ngramdb.reading.cutting import fingerprints
from ngramdb.reading.locations import Location, locate
from ngramdb.scoring.annotating import Annotator, Piece, Rows, annotate, pieces
from ngramdb.scoring.batch import Batch, Cutter, grouped
from ngramdb.scoring.publishing import kind_of, publish, remove_drafts, stamp_of, write_draft
from ngramdb.scoring.tally import Tally
from ngramdb.storage.jobs import fingerprint
from ngramdb.storage.outputs import refuse_database_file

SUFFIX = ".parquet"
COMPRESSIONS = (".gz", ".zst", ".bz2")
PUBLISHERS = 8


@dataclass(frozen=True)
class Output:
    location: Location
    sources: list[Source]
    stamp: str

    @property
    def size(self) -> int:
        return sum(source.size for source in self.sources)


def write(
    batch: Batch,
    address: str | os.PathLike[str],
    recipe: str,
    annotator_for: Callable[[Sequence[Source]], Annotator],
    overwrite: bool,
) -> Tally:
    """Write the files that are not there yet. `recipe` is the fingerprint of the model and the settings."""
    outputs = _pending(batch, _plan(batch.sources, address), recipe, overwrite)
    if not outputs:
        return Tally()
    annotator = annotator_for([source for output in outputs for source in output.sources])
    # One task takes a small file from end to end. A large one is shared among the workers, chunk by chunk.
    share = sum(output.size for output in outputs) // (2 * batch.runner.workers)
    small, large = ([each for each in outputs if (each.size < share) == is_small] for is_small in (True, False))
    tasks = [(annotator, each, batch.scratch, batch.cutter) for each in grouped(small, min(share, batch.cutter.size))]
    tallies = itertools.chain(
        itertools.chain.from_iterable(batch.runner.stream("score", _write_small, tasks, ahead=16)),
        (_write_large(annotator, each, batch) for each in large),
    )
    total = Tally()
    for output, tally in zip(small + large, tallies, strict=True):
        if batch.is_on_cluster and stamp_of(output.location) != output.stamp:
            raise NgramdbError(f"a worker wrote {output.location} where only it can see it: write to shared storage")
        total += tally
    remove_drafts([output.location for output in outputs])
    return total


def _plan(sources: list[Source], address: str | os.PathLike[str]) -> dict[Location, list[Source]]:
    """Which file takes which sources."""
    location = locate(address)
    if not location.is_remote:
        refuse_database_file(Path(location.path).resolve())
    if os.fspath(address).endswith(("/", os.sep)) or kind_of(location) == fs.FileType.Directory:
        # The folder may lie within the inputs' own, where a repeated job finds what it wrote.
        plan = _plan_folder([each for each in sources if not _is_output_in(location, each)] or sources, location)
    elif location.path.lower().endswith(SUFFIX):
        plan = {location: [each for each in sources if not _is_output_in(location, each)] or sources}
    else:
        raise NgramdbError(f"the output {location} must end with {SUFFIX}, or with / if it is a folder")
    inputs = {_real(source.path) for taken in plan.values() for source in taken if source.path}
    if clash := next((each for each in plan if _real(str(each)) in inputs), None):
        raise NgramdbError(f"the output {clash} is also an input: write somewhere else")
    return plan


def _plan_folder(sources: list[Source], folder: Location) -> dict[Location, list[Source]]:
    paths = [source.path for source in sources if source.path]
    if len(paths) < len(sources):
        raise NgramdbError(f"a folder takes one file for each input file: write a frame or a stream to a {SUFFIX} file")
    # Subfolders are kept, from the one that holds all inputs. A name never leads out of the folder.
    paths = [posixpath.normpath(f"/{path.lstrip('/')}") for path in paths]
    common = posixpath.commonpath(map(posixpath.dirname, paths))
    names = [posixpath.relpath(path, common) for path in paths]
    stems = [_stem(name) for name in names]
    uses = Counter(stems)
    plan: dict[Location, list[Source]] = {}
    for source, name, stem in zip(sources, names, stems, strict=True):
        if plan.setdefault(folder / ((stem if uses[stem] == 1 else name) + SUFFIX), [source])[0] is not source:
            raise NgramdbError(f"{source.name} would share its output file with another input: is it given twice?")
    return plan


def _stem(name: str) -> str:
    stem, suffix = posixpath.splitext(name)
    return posixpath.splitext(stem)[0] if suffix.lower() in COMPRESSIONS else stem


def _is_output_in(place: Location, source: Source) -> bool:
    is_within = source.path is not None and f"{_real(source.path)}/".startswith(f"{_real(str(place))}/")
    return is_within and bool(stamp_of(locate(str(source.path))))


def _real(address: str) -> str:
    return address if "://" in address else os.path.realpath(address)


def _pending(batch: Batch, plan: dict[Location, list[Source]], recipe: str, overwrite: bool) -> list[Output]:
    outputs = []
    digests = iter(fingerprints([source for sources in plan.values() for source in sources], batch.runner))
    for location, sources in plan.items():
        names = [source.name.encode(errors="replace") for source in sources] if len(sources) > 1 else []
        stamp = fingerprint(recipe, names, [next(digests) for _ in sources])
        held = stamp_of(location)
        if held not in (None, stamp) and not overwrite:
            origin = "other inputs, another model or other settings" if held else "something else"
            raise NgramdbError(f"{location} already exists, and was made from {origin}: replace it with --overwrite")
        if held != stamp:
            outputs.append(Output(location, sources, stamp))
    return outputs


def _write_small(annotator: Annotator, outputs: list[Output], scratch: Path, cutter: Cutter) -> list[Tally]:
    tallies, published = [], []
    # Waiting for the disk to take a tiny file is slower than scoring it, so several wait at once.
    with ThreadPoolExecutor(PUBLISHERS) as publishers:
        for output in outputs:
            rows = Rows(annotate(annotator, chunk, scratch) for chunk in cutter.chunks(output.sources[0]))
            draft = write_draft(rows, output.location, output.stamp, scratch)
            published.append(publishers.submit(publish, draft, output.location))
            tallies.append(rows.tally)
    for each in published:
        each.result()
    return tallies


def _write_large(annotator: Annotator, output: Output, batch: Batch) -> Tally:
    target = output.location, output.stamp, batch.scratch
    if len(output.sources) == 1 and not batch.is_on_cluster:
        return _write_file(pieces(annotator, batch, output.sources), *target)
    spooled = list(pieces(annotator, batch, output.sources, spool=True))
    return batch.runner.map("write", _write_file, [(spooled, *target)])[0]


def _write_file(pieces: Iterable[Piece], location: Location, stamp: str, scratch: Path) -> Tally:
    rows = Rows(pieces)
    publish(write_draft(rows, location, stamp, scratch), location)
    return rows.tally
