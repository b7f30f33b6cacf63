"""One model."""

from typing import Any


class Model:
    def __init__(self, database: Any, name: str, entry: Any) -> None:
        self.name = name
