import pytest

from armtwist import diagnose
from armtwist._logs import read_log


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
