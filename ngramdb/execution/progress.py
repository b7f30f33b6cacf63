"""Progress bars on standard error, for a terminal or a notebook."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def track(steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Show a bar once the steps have taken half a second."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return steps
    from tqdm import tqdm

    return tqdm(steps, desc=label, total=total, delay=0.5, leave=False, unit=" tasks")
