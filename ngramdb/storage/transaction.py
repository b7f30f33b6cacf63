"""A change to a database. Nothing of it shows until its manifest is published."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ngramdb.errors import NgramdbError
from ngramdb.execution.tasks import Runner
from ngramdb.storage.jobs import Job, fingerprint
from ngramdb.storage.manifest import Manifest


@dataclass
class Transaction:
    """Change `manifest` freely. `scratch` is a temporary folder that lasts as long as the transaction."""

    root: Path
    manifest: Manifest
    runner: Runner
    scratch: Path

    def job(self, kind: str, *key: Any) -> Job:
        """Start or resume the job that `key` determines. Anything that changes its files belongs in the key."""
        return Job.start(self.root, kind, fingerprint(*key), self.scratch)

    def needs_model(self, name: str, model_id: str, overwrite: bool) -> bool:
        """Whether the model has to be made: not if it is there already. Refuses to replace a different one."""
        if not name:
            raise NgramdbError("a model's name cannot be empty")
        held = self.manifest.models.get(name)
        if held is not None and held.id != model_id and not overwrite:
            raise NgramdbError(
                f"{self.root} already has a different model named {name!r}: "
                "choose another --name, or replace it with --overwrite"
            )
        return held is None or held.id != model_id
