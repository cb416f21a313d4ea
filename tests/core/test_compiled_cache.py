"""The disk cache is used, is never stale, and holds nothing that another user could have written."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import numba
import numpy as np
import pytest
from numba.core.typing.templates import builtin_registry

import armtwist
from armtwist._machine.compiled import Struct, Twin, cache
from armtwist._scenario.scenario import Scenario

#: Compiles a built-in method that calls a function in another file, and a user's method whose helper needs BLAS.
SCRIPT = """
import numba, numpy as np, armtwist
from armtwist._machine.compiled import Twin
from armtwist._scenario.scenario import Scenario
from fees import FEE

@numba.njit
def fee():
    return np.dot(FEE, FEE)

class Mine(armtwist.attacks.JunGreedy):
    def corrupt(self, t, arm, reward):
        return fee() + self.beta(1)

start = lambda attack: Scenario(armtwist.rewards.Gaussian([1, 0]), attack=attack).start_attack(np.zeros(1, np.int64))
print(Twin(start("jun-greedy")).beta(1), Twin(start(Mine)).corrupt(1, 0, 0.0))
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path / "armtwist"


def test_a_fresh_install_and_checkout_find_the_code_and_an_edit_does_not(tmp_path):
    def checkout(name):
        """At a path of its own, and with new dates."""
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(armtwist.__file__).parent, tmp_path / name / "armtwist", False, ignored, shutil.copyfile)
        (tmp_path / name / "script.py").write_text(SCRIPT)
        (tmp_path / name / "fees.py").write_text("import numpy\nFEE = numpy.array([1.0, 2.0])")
        return tmp_path / name

    def run(place):
        """The two numbers, and each file of the cache."""
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        printed = subprocess.check_output([sys.executable, "script.py"], env=environment, cwd=place, text=True)
        return [*map(float, printed.split())], {file: file.read_bytes() for file in tmp_path.glob("cache/*/*")}

    (radius, own), files = first = run(checkout("first"))
    assert (own, len(files)) == (radius + 5, 2)
    second = checkout("second")
    assert run(second) == first, "code that was compiled again would have other symbols"

    callee = second / "armtwist" / "_rules" / "tally.py"
    callee.write_text(callee.read_text().replace("sqrt(2 / n", "sqrt(8.0 / n"))
    assert run(second)[0] == pytest.approx([2 * radius, 2 * radius + 5])


RULE = """
import math, numba, numpy as np
from collections import namedtuple
from math import log as bend
from numba.extending import register_jitable
from armtwist import attacks

RATE, TABLE, PART, PAIR = 1, np.zeros(3), slice(0, 2), namedtuple("Pair", "a b")(1, 2)

@numba.njit(fastmath=False)
def outer():
    return inner() + 11

@register_jitable(error_model="numpy")
def inner():
    return RATE

def make(enclosed):
    class Rule(attacks.Spike):
        constant = 12
        faulty = attacks.Spike.faulty
        def corrupt(self, t, arm, reward):
            return self.more() + outer() + TABLE[PART].sum() + PAIR.a + settings.FEE + enclosed + math.pi + EXTRA
        def more(self):
            return bend(13.0)
        def report(self):
            return UNREAD
    return Rule

EXTRA, UNREAD, Rule = 0, [], make(14)
"""


def digest(source=RULE, fee=0.0):
    """Of the rule as a process of its own would define it."""
    module, settings = ModuleType("rule"), ModuleType("settings")
    module.settings, settings.FEE = settings, fee
    exec(source, vars(module))
    scenario = Scenario(armtwist.rewards.Gaussian([1, 0]), attack=module.Rule)
    return Twin(scenario.start_attack(np.zeros(1, np.int64)))._layout.type.digest


def test_whatever_a_rule_reads_is_in_its_digest(monkeypatch):
    edits = [
        ("= 1, np", "= 1.0, np"),
        ("zeros(3)", "ones(3)"),
        ("slice(0, 2)", "slice(1, 2)"),
        ('"a b"', '"b a"'),
        ("log as", "exp as"),
        ("fastmath=False", "fastmath=True"),
        ('"numpy")', '"python")'),
        ("+ 11", "- 11"),
        ("= 12", "= 12.0"),
        ("13.0", "-13.0"),
        ("make(14)", "make(15)"),
        ("Spike.faulty", "Outage.faulty"),
    ]
    digests = [digest(), digest(fee=1.0), *(digest(RULE.replace(*edit)) for edit in edits)]
    assert digest("\n\n" + RULE.replace("0, [],", "0, {},")) == digests[0]
    monkeypatch.setattr("math.pi", 3.0)
    digests.append(digest())
    assert len(set(digests) - {None}) == len(digests)


def cost_of(amount):
    """Compile a rule that reads the amount."""

    class Rule(Struct):
        def read(self) -> float:
            return amount[0]

    return Twin(Rule()).read()


def test_a_rule_that_reads_what_has_no_name_is_not_kept(folder):
    assert cost_of(np.full(200_000, 2.0)) == 2
    assert not any(folder.iterdir())
    assert cost_of(np.full(2, 3.0)) == 3
    assert any(folder.iterdir())


def test_code_that_holds_an_address_is_not_kept(folder):
    values = np.array([8.0, 0, 9, 0])[::2]  # Numba copies only a contiguous array.
    assert cost_of(values) == 8
    values[0] = 7
    assert cost_of(np.array([8.0, 0, 9, 0])[::2]) == 8
    assert not any(folder.iterdir())


def test_a_rule_that_hands_a_module_to_a_helper_is_not_kept(folder):
    settings, fee_in = ModuleType("settings"), numba.njit(lambda module: module.FEE)
    settings.FEE = 6.0

    class Rule(Struct):
        def read(self) -> float:
            return fee_in(settings)

    assert Twin(Rule()).read() == 6
    assert not any(folder.iterdir())


def test_no_rule_of_a_user_is_kept_once_numba_has_been_extended(folder, monkeypatch):
    class Overload:
        _overload_func = cost_of

    assert cost_of(np.full(2, 4.0)) == 4
    with monkeypatch.context() as patched:
        patched.setattr("armtwist._machine.compiled.versions.builtin_registry", type(builtin_registry)())
        armtwist._machine.compiled.versions.builtin_registry.functions.append(Overload)
        assert cost_of(np.full(2, 5.0)) == 5
    assert len([*folder.iterdir()]) == 1


def test_a_value_that_changes_before_it_is_compiled_is_not_kept_under_the_old_name(folder):
    def twin(amount):
        class Rule(Struct):
            def read(self) -> float:
                return amount[0] + 1

        return Twin(Rule())

    late = twin(amount := np.zeros(1))
    amount[0] = 7
    assert late.read() == 8
    assert twin(np.zeros(1)).read() == 1


@pytest.mark.parametrize("damage", ["empty", "cut short", "another's code", "writable by all", "a folder"])
def test_a_file_that_cannot_be_trusted_is_not_loaded(folder, damage):
    cache.save("one", 1)
    cache.save("two", 2)
    file, other = folder / "one.compiled", folder / "two.compiled"
    assert cache.load("one") == 1
    if damage == "writable by all":
        file.chmod(0o666)
    elif damage == "a folder":  # Unlike a permission, this stops root too.
        file.unlink()
        file.mkdir()
    else:
        contents = {"empty": b"", "cut short": file.read_bytes()[:-1], "another's code": other.read_bytes()}
        file.write_bytes(contents[damage])
    assert cache.load("one") is None
    cache.save("one", 1)
    assert cache.load("one") == (None if damage == "a folder" else 1)


def test_nothing_is_saved_once_the_source_has_changed_under_a_process(folder, monkeypatch):
    monkeypatch.setattr(cache, "_source_digest", lambda: "upgraded")
    cache.save("one", 1)
    assert cache.load("one") is None


def test_a_folder_that_others_can_write_to_is_not_used(folder):
    folder.mkdir()
    folder.chmod(0o777)
    with pytest.warns(UserWarning, match="Set NUMBA_CACHE_DIR to a folder of your own"):
        cache.save("one", 1)
    assert not any(folder.iterdir())


def test_the_files_that_were_used_longest_ago_make_room(folder, monkeypatch):
    for age, key in enumerate(("new", "old", "used again")):
        cache.save(key, bytes(1000))
        os.utime(folder / f"{key}.compiled", (0, 1000 - age))
    cache.load("used again")
    (folder / "notes.txt").write_bytes(bytes(9000))
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    cache._opened.cache_clear()  # As in the next process.
    assert [bool(cache.load(key)) for key in ("new", "old", "used again")] == [True, False, True]
    assert (folder / "notes.txt").exists()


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
