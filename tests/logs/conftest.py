from contextlib import contextmanager
from uuid import uuid4

import duckdb
import pytest

from armtwist import diagnose
from armtwist._logs import read_log


@pytest.fixture(scope="module", autouse=True)
def _one_duckdb():
    """Gives each reading an empty database in one running DuckDB, which takes as long to start as a log to read."""
    start, started = duckdb.connect, []

    @contextmanager
    def empty_database(config):
        if not started:
            started.append(start(config=config))
        name = f"log_{uuid4().hex}"
        with started[0].cursor() as cursor:
            yield cursor.execute(f"ATTACH ':memory:' AS {name}; USE {name}")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(duckdb, "connect", lambda config=None: empty_database(config) if config else start())
        yield


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.csv", **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_log(path, **options)

    return read


@pytest.fixture
def find(monkeypatch):
    """Diagnoses with no forecast."""
    monkeypatch.setattr("armtwist._studies.diagnosis.procedure.forecast", lambda *arguments: None)
    return lambda source, **options: diagnose(source, progress=False, **options)
