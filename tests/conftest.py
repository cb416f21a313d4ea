import gc
import json
import os
import subprocess
import sys

import pytest

# The tests already use every core, and a second pool of threads only waits for them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Compiling makes millions of objects, and by default the collector would look through them all again and again.
gc.set_threshold(100_000)

#: The longest tests begin first, so that the workers end together. While one worker compiles the rules for the docs,
#: the other reads logs, and does not compile the same.
FIRST = ("tests/test_docs.py", "tests/logs/", "tests/audit/")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in FIRST])


@pytest.fixture(scope="session", autouse=True)
def _brief_floors():
    """Audits in this process prove their floors on the fewest trials. That makes them lower, and no less true."""
    from armtwist._studies.audit.simulator import Simulator

    floor = Simulator.floor
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Simulator, "floor", lambda *given: floor(*given[:-1], 60))
        yield


class Command:
    """Runs `armtwist` in a process of its own, as a user would."""

    def __call__(self, *arguments, **options):
        command = [sys.executable, "-m", "armtwist", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)

    def json(self, *arguments, **options):
        done = self(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))

    def refusal(self, *arguments, **options):
        """The message, after checking that it came with status 2, no traceback and no output."""
        done = self(*arguments, **options)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr


@pytest.fixture(scope="session")
def cli():
    return Command()
