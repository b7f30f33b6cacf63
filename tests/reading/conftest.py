import pickle

import pyarrow as pa
import pytest

from ngramdb.reading import ReadOptions, resolve
from ngramdb.storage.manifest import TokenizerSettings


@pytest.fixture
def sources(tmp_path_factory):
    def of(inputs, sentences="line", **options):
        settings = TokenizerSettings(sentences=sentences)
        return resolve(inputs, ReadOptions(**options), settings, tmp_path_factory.mktemp("scratch"))

    return of


@pytest.fixture
def read(sources):
    """All rows of the inputs, which must not depend on the size of chunks or on their being pickled."""

    def rows(inputs, **options):
        found = sources(inputs, **options)
        whole = [chunk.read().table for source in found for chunk in source.chunks(1 << 20)]
        small = [pickle.loads(pickle.dumps(chunk)).read().table for source in found for chunk in source.chunks(9)]
        assert pa.concat_tables(small).to_pylist() == pa.concat_tables(whole).to_pylist()
        return pa.concat_tables(whole).to_pydict()

    return rows


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
