"""The disk cache is used, and is never stale."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import armtwist
from armtwist._machine.compiled import Struct, Twin
from armtwist._scenario.scenario import Scenario

#: Compiles one method of an attack, which calls a function in another file.
RADIUS = """
import numpy, armtwist
from armtwist._machine.compiled import Twin
from armtwist._scenario.scenario import Scenario
attack = Scenario(armtwist.rewards.Gaussian([1, 0]), attack="jun-greedy").start_attack(numpy.zeros(1, numpy.int64))
print(Twin(attack).beta(1))
"""


def start(folder):
    environment = {**os.environ, "PYTHONPATH": str(folder), "NUMBA_DEBUG_CACHE": "1"}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, "-c", RADIUS]
    return subprocess.Popen(command, env=environment, cwd=folder, text=True, stdout=subprocess.PIPE)


def finish(process):
    """The radius, and whether anything was compiled."""
    output = process.communicate()[0]
    assert process.returncode == 0
    return float(output.splitlines()[-1]), "data saved" in output


def test_an_edit_in_another_file_is_never_missed(tmp_path):
    package = tmp_path / "armtwist"
    shutil.copytree(Path(armtwist.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (first, compiled), (rival, rival_compiled) = map(finish, [start(tmp_path), start(tmp_path)])
    assert compiled or rival_compiled
    assert rival == first, "two first runs at once must not spoil each other"
    assert finish(start(tmp_path)) == (first, False)

    callee = package / "_rules" / "tally.py"
    stamp = callee.stat()
    callee.write_text(callee.read_text().replace("sqrt(2 / n", "sqrt(8 / n"))
    os.utime(callee, ns=(stamp.st_atime_ns, stamp.st_mtime_ns + 2 * 10**9))
    edited, compiled = finish(start(tmp_path))
    assert compiled
    assert edited == pytest.approx(2 * first)


def test_an_edit_to_a_users_file_is_never_missed(tmp_path):
    for tax in (1.0, 2.0):
        (tmp_path / "mine.py").write_text(
            "from armtwist.attacks import Attack\n"
            f"class Tax(Attack):\n    def corrupt(self, t, arm, reward): return reward - {tax}\n"
        )
        result = armtwist.simulate(armtwist.rewards.Gaussian([1, 0]), attack=f"{tmp_path}/mine.py:Tax", horizon=9)
        assert (result.engine, result.cost[0]) == ("step", pytest.approx(9 * tax))


def test_a_built_in_compiles_once_whichever_parameters_are_left_out():
    def compiled_type(attack):
        scenario = Scenario(armtwist.rewards.Bernoulli([0.6, 0.4]), attack=attack)
        return Twin(scenario.start_attack(np.zeros(1, np.int64)))._layout.type

    assert compiled_type("timetable:lower_best=1..9") is compiled_type("timetable:raise_target=5..,arm=1")


def test_a_built_in_method_that_is_inlined_can_raise_with_a_computed_value():
    class Doubler(Struct):
        def inner(self, n):
            raise ValueError(2 * n)

        def outer(self, n: int) -> None:
            self.inner(n)

    Doubler.inner.__module__ = "armtwist"
    with pytest.raises(ValueError, match="42"):
        Twin(Doubler()).outer(21)
