"""Exit statuses, what reaches standard output, and running with no compiler."""

import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import armtwist
from armtwist import _cli, rewards, simulate
from armtwist._scenario import from_options

NOISY = """
import atexit, ctypes, os, sys
print("importing")
atexit.register(print, "leaving")

class Noisy:
    def __init__(self, n_arms, seed):
        print("making", file=sys.__stdout__)
        os.write(1, b"writing")
        ctypes.CDLL(None).printf(b"from C")
    def select(self, t): return print("selecting") or 0
    def update(self, arm, reward): pass
"""
ON_EACH_ENGINE = {
    "python": ("Gaussian", {"attack": "jun-ucb", "horizon": 100}),
    "step": ("Bernoulli", {"learner": "beta-thompson", "attack": "suppress", "budget": 9, "horizon": 200}),
    "leap": ("Gaussian", {"attack": "zuo-ucb", "horizon": 10**12}),
    "stride": ("Bernoulli", {"learner": "beta-thompson", "attack": "suppress", "budget": 1, "horizon": 10**9}),
    "batch": ("Bernoulli", {"learner": "beta-thompson", "attack": "suppress", "batch": 500, "horizon": 5000}),
}
PULLS = """
import json, sys
from armtwist import rewards, simulate
for engine, (family, options) in json.loads(sys.argv[1]).items():
    print(simulate(getattr(rewards, family)([0.9, 0.1]), engine=engine, trials=3, **options).pulls.tolist())
"""


@pytest.mark.parametrize("error", [ZeroDivisionError(), EOFError(), BrokenPipeError(32, "pipe"), SystemExit(1)])
def test_what_nobody_expected_never_exits_with_1(monkeypatch, error):
    def fail(options):
        raise error

    monkeypatch.setattr(from_options, "scenario_from", fail)
    done = CliRunner().invoke(_cli.app, ["run", "--means", "1,0"])
    assert (done.exit_code, done.stdout) == (70, "")
    assert f"did not expect {type(error).__name__}" in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs the C library")
@pytest.mark.parametrize("command", ["run", "sweep"])
def test_nothing_that_a_rule_prints_lands_in_the_json(tmp_path, cli, command):
    (tmp_path / "noisy.py").write_text(NOISY)
    (tmp_path / "s.toml").write_text('means = [1, 0]\nlearner = "noisy.py:Noisy"\nhorizon = 5')
    options = {"run": "--means 1,0 --learner noisy.py:Noisy --horizon 5", "sweep": "s.toml --out out --workers 1"}
    done = cli(command, *options[command].split(), "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["version"] == armtwist.__version__
    assert all(word in done.stderr for word in ("importing", "making", "writing", "selecting", "leaving"))


def test_nor_does_what_a_compiled_rule_prints(tmp_path):
    (tmp_path / "loud.py").write_text(
        "from armtwist.attacks import Attack\n"
        "class Loud(Attack):\n    def corrupt(self, t, arm, reward):\n        print('round', t)\n        return reward"
    )
    options = ["--means", "1,0", "--attack", f"{tmp_path}/loud.py:Loud", "--horizon", "3", "--json"]
    done = CliRunner().invoke(_cli.app, ["run", *options])
    assert json.loads(done.stdout)["engine"] == "step"
    assert "round" in done.stderr


def test_documents_carry_the_packages_version():
    arms = rewards.Gaussian([1, 0])
    documents = [simulate(arms, horizon=9).to_dict(), armtwist.theory.bounds(arms).to_dict(), armtwist.catalogue()]
    assert [document["version"] for document in documents] == [armtwist.__version__] * 3


def test_every_engine_gives_the_same_pulls_with_the_compiler_off():
    command = [sys.executable, "-c", PULLS, json.dumps(ON_EACH_ENGINE)]
    done = subprocess.run(command, env={**os.environ, "NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for line, (engine, (family, options)) in zip(done.stdout.splitlines(), ON_EACH_ENGINE.items(), strict=True):
        compiled = simulate(getattr(rewards, family)([0.9, 0.1]), engine=engine, trials=3, **options)
        assert json.loads(line) == compiled.pulls.tolist(), engine
