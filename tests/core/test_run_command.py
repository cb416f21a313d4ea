"""`armtwist run`, `list` and `inspect`, as a user meets them."""

import csv
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from scenarios import ATTACKS, LEARNERS, run

CLICKS = Path(__file__).parents[2] / "examples" / "clicks.csv"
PAPER = ("run", "--means", "1,0", "--sigma", "0.1", "--attack", "zuo-ucb")


def test_json_is_what_python_gives(cli):
    document = cli.json(*PAPER, "--horizon", "1e18", "--trials", "3")
    assert document["trials"] == run([1, 0], 0.1, attack="zuo-ucb", horizon=10**18, trials=3).to_dict()["trials"]
    assert (document["format"], document["engine"], document["target"]) == (1, "leap", "1")
    assert [sum(pulls) for pulls in document["trials"]["pulls"]] == [10**18] * 3
    assert "detected_at" not in document["trials"]


def test_one_trial_has_no_interval_and_no_alarm_is_null(cli):
    document = cli.json(*PAPER, "--trials", "1", "--detect", "--horizon", "100")
    assert document["summary"]["cost"] == {"mean": document["trials"]["cost"][0], "low": None, "high": None}
    assert document["trials"]["detected_at"] == [None]


def test_summary_trace_and_plot(cli, tmp_path):
    done = cli(*PAPER, "--horizon", "500", "--trace", tmp_path / "trace.csv", "--plot", tmp_path / "plot.png")
    expected = run([1, 0], 0.1, attack="zuo-ucb", horizon=500, trace=True)
    assert f"{expected.cost.mean():.4g}" in done.stdout
    header, *rows = csv.reader((tmp_path / "trace.csv").read_text().splitlines())
    assert header == ["round", "arm", "reward_true", "reward_seen"]
    assert [tuple(map(float, row)) for row in rows] == list(zip(*expected.trace, strict=True))
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "options",
    [
        {"learner": "epsilon-greedy:epsilon=0.5", "attack": "zuo-ucb"},
        {"trials": 1},
        {"means": [1e-300, 0], "sigma": 1e-300, "attack": "zuo-ucb"},
        {"means": [1e300, 0], "sigma": 1e299},
    ],
)
def test_awkward_results_can_be_plotted(options, tmp_path):
    run(**{"means": [1, 0], "sigma": 1} | options).plot(tmp_path / "plot.svg")
    assert "Regret" in (tmp_path / "plot.svg").read_text()


def test_hostile_arm_names_stay_text(cli, tmp_path):
    names = ["=1+1", "[bold]x[/]", "$x^$", "\x1b[31m"]
    (tmp_path / "log.csv").write_text("arm,count,successes\n" + "".join(f"{name},100,5\n" for name in names))
    options = ("--target", "$x^$", "--horizon", "4", "--trace", "trace.csv", "--plot", "plot.png")
    assert cli("run", "--log", "log.csv", *options, cwd=tmp_path).returncode == 0
    assert ",'=1+1," in (tmp_path / "trace.csv").read_text()
    shown = cli("inspect", "log.csv", cwd=tmp_path).stdout
    assert all(name in shown for name in [*names[:3], r"\x1b[31m"])


def test_a_users_prints_stay_out_of_the_json(cli, tmp_path):
    (tmp_path / "chatty.py").write_text(
        "import os\nprint('loading')\n"
        "class Learner:\n    def __init__(self, n_arms, seed): os.write(1, b'made')\n"
        "    def select(self, t): return 0\n    def update(self, arm, reward): print(reward)\n"
    )
    document = cli.json("run", "--means", "1,0", "--learner", "chatty.py:Learner", "--horizon", "5", cwd=tmp_path)
    assert document["engine"] == "python"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run", "--means"),
        ("run --means 1,0 --sigma 0", "sigma must be greater than 0"),
        ("run --means 1,0 --rewards bernouli", "Did you mean 'bernoulli'"),
        ("run --means 1,0 --rewards bernoulli --sigma 1", "no --sigma"),
        ("run --means 1,0 --log x.csv", "--means cannot be used"),
        ("run --means 1,0 --horizn 5", "--horizon"),
        ("run --means 1,0 --plot figure.doc", ".png"),
        ("run --means 1,0 --trace nowhere/trace.csv", "no folder nowhere"),
        (f"inspect {CLICKS} --where nothing", "COL=VALUE"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(cli, tmp_path, arguments, message):
    assert message in cli.refusal(*arguments.split(), cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_long_run_shows_the_time_remaining_and_stops_on_ctrl_c():
    command = [sys.executable, "-m", "armtwist", *PAPER, "--engine", "step", "--horizon", "1e10"]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A shell's background jobs ignore it.
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as process:
        assert "remaining" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130


def test_neither_an_ascii_terminal_nor_a_closed_pipe_changes_the_exit_status(cli, tmp_path):
    (tmp_path / "log.csv").write_text("arm,count,successes\nGrün,100,5\nBlau,100,9\n", encoding="utf-8")
    done = cli("inspect", tmp_path / "log.csv", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, r"Gr\xfcn" in done.stdout) == (0, True)
    with subprocess.Popen([sys.executable, "-m", "armtwist", "list"], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0


def test_list_shows_every_built_in(cli):
    document, text = cli.json("list"), cli("list").stdout
    assert [entry["name"] for entry in document["learners"] if not entry["needs_contexts"]] == list(LEARNERS)
    assert all(f"\n{name}" in text for name in [*LEARNERS, *ATTACKS, "clip", "explore", "warmup"])


def test_list_explains_one_rule_by_its_name(cli):
    text = cli("list", "exp3").stdout
    assert "gamma: The share of the pulls that is spread evenly" in text
    assert "barbar" not in text
    assert [entry["name"] for entry in cli.json("list", "cap")["guards"]] == ["cap"]
    assert "exp3" in cli.refusal("list", "exp4")


def test_help_loads_no_heavy_library():
    code = "import sys, armtwist._cli; print({'numba', 'numpy', 'scipy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
