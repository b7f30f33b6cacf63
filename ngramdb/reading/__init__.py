"""The one reading path, for training, held-out text and scoring: inputs become sources, chunks, then documents."""

from ngramdb.reading.chunks import Chunk, Documents, Source
from ngramdb.reading.options import Paths, ReadOptions
from ngramdb.reading.resolving import resolve

__all__ = ["Chunk", "Documents", "Paths", "ReadOptions", "Source", "resolve"]
