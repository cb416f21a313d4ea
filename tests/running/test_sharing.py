"""The runner gives the same results wherever trials are played, keeps its deadline and leaves nothing behind."""

import importlib
import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from armtwist import BadInput, rewards
from armtwist._running.sharing import Job, OutOfTime, Runner, dispatch, executors, play_here
from armtwist._running.simulate import run
from armtwist._scenario.cautions import cautions
from armtwist._scenario.scenario import Scenario

EXAMPLES = Path(__file__).parents[2] / "examples"
ARMS = rewards.Gaussian([1, 0])
FIXED = """
ARM = {}
class Fixed:
    def __init__(self, n_arms, seed): pass
    def select(self, t): return ARM
    def update(self, arm, reward): pass
"""


class Calling:
    """Always picks arm 0, and calls `act` in one of its methods, from its `after`th trial on."""

    made = 0

    def __init__(self, act, method="select", after=0):
        self.act, self.method, self.after = act, method, after

    def __call__(self, n_arms, seed):
        self.made += 1
        self.pass_through("make")
        return self

    def select(self, t):
        self.pass_through("select")
        return 0

    def update(self, arm, reward):
        self.pass_through("update")

    def pass_through(self, method):
        if method == self.method and self.made > self.after:
            self.act()


def job(learner="ucb", **options):
    return Job(Scenario(ARMS, learner, **{"horizon": 50, "trials": 6, **options}))


@pytest.mark.parametrize("workers", [1, 2])
def test_jobs_side_by_side_give_what_each_gives_alone(workers):
    plain = f"{EXAMPLES}/plain_python.py:FollowTheLeader"
    jobs = [job(plain if seed % 3 else "ucb", attack="zuo-ucb", seed=seed, trials=1 + seed) for seed in range(12)]
    jobs += [jobs[5]._replace(trials=range(2, 5), trace=True, checkpoints=[7])]
    for given, result in zip(jobs, Runner(workers).play(jobs), strict=True):
        options = {name: getattr(given, name) for name in ("trials", "checkpoints", "engine", "trace")}
        alone = run(given.scenario, workers=1, **options)
        assert result.to_dict() == alone.to_dict()
    assert result.trace.reward_seen.tolist() == alone.trace.reward_seen.tolist()


def test_only_a_bounded_run_of_built_in_rules_is_ever_played_on_the_calling_thread(monkeypatch):
    module, unwatched = importlib.import_module(run.__module__), []
    monkeypatch.setattr(module, "BRIEF_SECONDS", float("inf"))
    monkeypatch.setattr(module, "_brief_kinds", set())
    monkeypatch.setattr(module, "play_here", lambda given: unwatched.append(given) or play_here(given))
    brief, long, plain = job(), job(horizon=10**18), job(Calling(int))
    for given in (brief, long, plain):
        assert run(given.scenario, workers=1).to_dict() == run(given.scenario, workers=1).to_dict()
    assert unwatched == [brief]


def test_a_failed_job_stops_the_others_only_if_asked():
    jobs = [job(Calling(lambda: 1 / 0)), job()._replace(engine="batch", trace=True), job()]
    failed, refused, played = Runner(1).attempt(jobs)
    assert "ZeroDivisionError" in str(failed)
    assert "batch engine cannot" in str(refused)
    assert played.pulls.sum() == 300
    with pytest.raises(BadInput, match="ZeroDivisionError"):
        Runner(1).play(jobs[::2])


@pytest.mark.parametrize(
    ("act", "method"),
    [
        (lambda: time.sleep(1e5), "make"),
        (lambda: time.sleep(0.01), "select"),
        (lambda: sum(itertools.repeat(0)), "update"),  # It never lets go of the interpreter.
    ],
    ids=["asleep", "slow", "busy"],
)
def test_the_deadline_ends_a_policy_that_hangs_and_keeps_its_whole_trials(act, method):
    runner = Runner(1)
    worker = psutil.Process(runner.call(os.getpid))
    runner.play([job(Calling(int))])
    runner.deadline = time.monotonic() + 1
    with pytest.raises(OutOfTime) as late:
        runner.play([job(Calling(act, method, after=1), horizon=1000), job()])
    partial, unplayed = late.value.results
    assert (partial.pulls.tolist(), unplayed) == ([[1000, 0]], None)
    assert not psutil.wait_procs([worker], 30)[1]


def test_the_deadline_holds_for_a_policy_that_cannot_be_sent_away():
    release = threading.Event()
    with pytest.raises(OutOfTime):
        Runner(1, time.monotonic() + 0.1).play([job(Calling(release.wait))])
    with pytest.raises(OutOfTime):
        Runner(1, time.monotonic() + 0.1).call(release.wait)
    release.set()
    assert Runner(2).play([job(Calling(release.wait))])[0].pulls.sum() == 300


def test_what_a_policy_warns_of_comes_back_and_is_never_asked_for_here():
    policy = Calling(int)
    policy.warnings = ["Mind the gap."]
    given = job(policy)
    assert list(cautions(given.scenario)) == []
    assert (Runner(1).play([given])[0].warnings, policy.made) == (["Mind the gap."], 0)


def test_a_worker_that_dies_is_reported(monkeypatch):
    parent = os.getpid()
    monkeypatch.setattr(dispatch, "_SECONDS_BEFORE_PROCESSES", 0)
    dying = job(Calling(lambda: time.sleep(0.01) if os.getpid() == parent else os._exit(7)), trials=1000)
    with pytest.raises(BadInput, match=r"worker process died \(exit status 7\)"):
        run(dying.scenario, workers=2)


@pytest.mark.parametrize("name", ["reloaded_rule", "reloaded_package"])
def test_a_process_that_is_used_again_runs_the_rule_as_it_is_now(tmp_path, monkeypatch, name):
    file = tmp_path / (f"{name}.py" if name == "reloaded_rule" else f"{name}/__init__.py")
    file.parent.mkdir(exist_ok=True)
    file.write_text(FIXED.format(0))
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module(name)

    def pulls():
        return Runner(1).play([job(module.Fixed, trials=1)])[0].pulls.tolist()

    assert pulls() == [[50, 0]]
    file.write_text(FIXED.format("0 + 1"))
    importlib.reload(module)
    assert pulls() == [[0, 50]]
    module.ARM = 0
    assert pulls() == [[50, 0]]


def test_a_log_reaches_a_process_that_takes_the_place_of_another():
    scenario = Scenario(rewards.Log(EXAMPLES / "clicks.csv"), Calling(int), horizon=50, trials=2)
    runner = Runner(1)
    first = runner.play([Job(scenario)])[0]
    executors.kill_processes()
    assert runner.play([Job(scenario)])[0].to_dict() == first.to_dict()
    assert scenario.learner.factory.make.made == 0, "it was never played in this process"


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_daemon_can_have_workers_and_still_ends():
    """`dask worker` plays in such a process, and so does a user's `multiprocessing.Pool`."""
    daemon = multiprocessing.get_context("fork").Process(target=lambda: Runner(1).call(int), daemon=True)
    daemon.start()
    daemon.join(60)
    assert daemon.exitcode == 0


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_leaves_no_worker_behind(tmp_path):
    (tmp_path / "busy.py").write_text(
        FIXED.format(0).replace("seed): pass", "seed): import os; print(os.getpid(), flush=True)")
    )
    (tmp_path / "random.py").write_text("raise SystemExit('A file of the user took the place of a standard module.')")
    options = ["--means", "1,0", "--learner", "busy.py:Fixed", "--horizon", "1e9", "--workers", "2"]
    command = [sys.executable, "-P", "-m", "armtwist", "run", *options]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as parent:
        try:
            pids = (int(line) for line in parent.stderr if line.strip().isdigit())
            worker = psutil.Process(next(pid for pid in pids if pid != parent.pid))
            parent.send_signal(signal.SIGTERM)
            rest = parent.communicate(timeout=60)[1]  # It ends when all who share the pipe have.
            assert "Traceback" not in rest
            assert "Warning" not in rest
            assert parent.returncode == 128 + signal.SIGTERM
            assert not worker.is_running() or worker.status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
        finally:
            parent.kill()


def test_tasks_side_by_side_share_the_cores_and_each_moves_only_its_own_deadline():
    runner, both = Runner(4, deadline=time.monotonic() + 1000), threading.Barrier(2, timeout=60)
    before = runner.deadline

    def task(seconds):
        runner.deadline -= seconds
        both.wait()
        seen = round(before - runner.deadline), runner.cores
        both.wait()
        return seen

    assert runner.side_by_side([lambda: task(1), lambda: task(2)]) == [(1, 2), (2, 2)]
    assert (runner.deadline, runner.cores) == (before, 4)


def test_a_task_that_fails_leaves_the_runner_usable_and_ctrl_c_stops_them_all():
    runner = Runner(2)
    with pytest.raises(ZeroDivisionError):
        runner.side_by_side([lambda: runner.play([job("ucb")]), lambda: 1 / 0])
    assert runner.play([job("ucb")])

    def interrupt(fraction):
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt

    def endless():
        with pytest.raises(OutOfTime):
            while True:
                runner.play([job("ucb")])
        ended.set()

    runner, ended = Runner(2, report=interrupt), threading.Event()
    with pytest.raises(KeyboardInterrupt):
        runner.side_by_side([endless])
    assert ended.wait(60)
