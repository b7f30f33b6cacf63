import pytest

import ngramdb
from ngramdb import NgramdbError


@pytest.mark.parametrize("name", ["manifest.json", "catalog.duckdb", "tables/a.parquet", "cache/a.parquet"])
def test_no_output_goes_over_a_databases_own_files(tmp_path, name):
    db = ngramdb.build(tmp_path / "db", ["a b", "b a"])
    for write in db.pack, db.export_arpa, lambda path, **options: db.score(["a"], path, **options):
        with pytest.raises(NgramdbError, match="belongs to the database"):
            write(db.path / name, overwrite=True)
    db.export_arpa(db.path / "beside.arpa")
    assert ngramdb.open(db.path).ngram_count("a") == 2
