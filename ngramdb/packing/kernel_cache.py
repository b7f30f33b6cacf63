"""Numba's cache of compiled kernels, made quicker to load and safe to keep across changes."""

from pathlib import Path
from typing import Any

import xxhash
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Numba watches only a kernel's own file, but kernels take in code and constants from all of these.
SOURCES = xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


class KernelCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import its whole compiler and SciPy, which takes longer than scoring a small file.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            found = self._load_overload(sig, target_context)
            # Processes that save different signatures at the same moment can mix up their files.
            return found if found and found.signature.args == tuple(sig) else None

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return super()._index_key(sig, codegen), SOURCES
