"""What ngramdb raises and warns of. Each message says the cause and what to do."""

import importlib
import warnings
from types import ModuleType


class NgramdbError(Exception):
    """A problem that the user can put right: bad input, a wrong option, a missing model."""


class Interrupted(NgramdbError):
    """A disk or a cluster failed. The work done so far is kept."""

    def __str__(self) -> str:
        return f"{self.args[0]}. Nothing is lost: put that right and run the same command again"


class NgramdbWarning(UserWarning):
    """The job went on, but the result may not be what the user meant."""


def warn(message: str) -> None:
    warnings.warn(message, NgramdbWarning, stacklevel=2)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise NgramdbError(
            f"this needs the package {module}: in ngramdb's folder, run pip install '.[{extra}]'"
        ) from error
