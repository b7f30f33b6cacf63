"""`pack`: a model as one file that holds all that scoring needs."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from ngramdb.errors import NgramdbError
from ngramdb.execution.tasks import Runner
from ngramdb.packing import layout
from ngramdb.storage.files import replacing, sync
from ngramdb.storage.jobs import fingerprint
from ngramdb.storage.manifest import Manifest, ModelEntry
from ngramdb.storage.outputs import destination, in_the_way

MIN_BITS, MAX_BITS = 2, 25
MIN_ERROR_RATE, DEFAULT_ERROR_RATE, MAX_ERROR_RATE = 1e-9, 0.01, 0.5


def pack(
    root: Path,
    manifest: Manifest,
    entry: ModelEntry,
    path: Path,
    runner: Runner,
    *,
    bits: int | None = None,
    bloom: bool = False,
    error_rate: float | None = None,
    overwrite: bool = False,
) -> None:
    """Write a trie of 32-bit or quantized values, or a Bloom filter of the model's counts."""
    if str(path) == "-":
        raise NgramdbError("a packed model cannot go to standard output: name a file")
    path = destination(path)
    if bloom and bits is not None:
        raise NgramdbError("give --bits or --bloom, not both: a Bloom filter holds counts, not probabilities")
    if error_rate is not None and not bloom:
        raise NgramdbError("--error-rate goes with --bloom")
    if bits is not None and bits not in range(MIN_BITS, MAX_BITS + 1):
        raise NgramdbError(f"--bits must be from {MIN_BITS} to {MAX_BITS}, and whole, not {bits!r}")
    bits, error_rate = bits and int(bits), DEFAULT_ERROR_RATE if error_rate is None else float(error_rate)
    if not MIN_ERROR_RATE <= error_rate <= MAX_ERROR_RATE:
        raise NgramdbError(f"--error-rate must be from {MIN_ERROR_RATE} to {MAX_ERROR_RATE}, not {error_rate}")
    recipe = fingerprint(entry.id, bits, error_rate if bloom else None)
    if path.exists():
        with suppress(NgramdbError):
            if layout.read(path)[0].recipe == recipe:
                return
        if not overwrite:
            raise in_the_way(path)
    with replacing(path) as draft:
        if bloom:
            from ngramdb.packing.bloom_building import write_bloom

            write_bloom(root, manifest, entry, draft, runner, recipe, error_rate)
        else:
            from ngramdb.packing.writing import write_trie

            write_trie(root, entry, draft, runner, recipe, precision=np.float32, bits=bits)
        sync(draft)
