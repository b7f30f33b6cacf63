"""Handing the terminal over to DuckDB's own shell."""

import os
import shutil
import sysconfig
from typing import NoReturn

from ngramdb.api.base import Base
from ngramdb.catalog.file import CATALOG
from ngramdb.errors import NgramdbError
from ngramdb.execution.queries import literal


def run_shell(db: Base) -> NoReturn:
    root, resources = db.path, db.resources
    program = shutil.which("duckdb", path=sysconfig.get_path("scripts")) or shutil.which("duckdb")
    if program is None:
        raise NgramdbError("give a query, or install DuckDB's shell: in ngramdb's folder, run pip install '.[shell]'")
    if not (root / CATALOG).exists():
        # Every write ends by bringing the catalog up to date.
        with db._store.write():
            pass
    settings = [
        f"set threads = {resources.workers}",
        f"set memory_limit = '{resources.working_memory}B'",
        f"set variable ngramdb_folders = [{literal(str(root))}]",
    ]
    if resources.temp_dir:
        settings.append(f"set temp_directory = {literal(str(resources.temp_dir / f'ngramdb-spill-{os.getpid()}'))}")
    os.execv(program, [program, "-readonly", "-cmd", "; ".join(settings), str(root / CATALOG)])
