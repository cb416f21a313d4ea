"""Users' learners and attacks: plain Python from `make`, or subclasses that compile."""

import random
import sys
from math import log, nan, sqrt
from pathlib import Path

import numpy as np
import pytest
from scenarios import run

from armtwist import BadInput, attacks, check_attack, check_learner, guards, learners

EXAMPLES = Path(__file__).parents[2] / "examples"


class PlainUCB:
    def __init__(self, n_arms, seed, sigma, width=3):
        self.rewards, self.scale = [[] for _ in range(n_arms)], width * sigma

    def select(self, t):
        if t <= len(self.rewards):
            return (t - 2) % len(self.rewards)
        return np.argmax([np.mean(each) + self.scale * sqrt(log(t) / len(each)) for each in self.rewards])

    def update(self, arm, reward):
        self.rewards[arm].append(reward)


def picking(select):
    return lambda n_arms, seed: type("Learner", (), {"select": staticmethod(select), "update": lambda *_: None})()


def test_a_users_ucb_is_ours():
    theirs, ours = (run([1, 0.8, 0], 0.3, learner, "jun-ucb", horizon=300, trials=3) for learner in (PlainUCB, "ucb"))
    assert (theirs.engine, theirs.pulls.tolist()) == ("python", ours.pulls.tolist())


def test_make_gets_what_it_names_and_its_own_parameters(tmp_path):
    (tmp_path / "mine.py").write_text(
        "def make(n_arms, seed, horizon, bounds, arm=0, label=''):\n"
        "    assert (n_arms, horizon, bounds, label) == (3, 10, (0, 1), 'x') and 0 <= seed < 2**31\n"
        "    return type('L', (), {'select': lambda self, t: arm, 'update': lambda *_: None})()\n"
    )
    result = run([0.1, 0.2, 0.3], None, f"{tmp_path}/mine.py:make:arm=1,label=x", horizon=10, trials=1)
    assert result.pulls.tolist() == [[0, 10, 0]]
    with pytest.raises(BadInput, match="Did you mean 'label'"):
        run([0.1, 0.2], None, f"{tmp_path}/mine.py:make:lable=x")


def test_a_module_can_stand_for_a_file():
    by_module, by_object = (run([1, 0], 1, each, horizon=50) for each in ("test_own_rules:PlainUCB", PlainUCB))
    assert by_module.pulls.tolist() == by_object.pulls.tolist()


def test_rewards_arrive_in_batches_once_they_are_old_enough():
    events = []

    class Recorder:
        def select(self, t):
            events.append(t)
            return 0

        def update(self, arm, reward):
            events.append("update")

    run([1, 0], 1, lambda n_arms, seed: Recorder(), horizon=7, batch=3, delay=2, trials=1)
    assert events == [1, 2, 3, "update", 4, 5, 6, "update", "update", "update", 7]


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (picking(lambda t: 1 // (t - 7) * 0), "In round 7, select.*ZeroDivisionError"),
        (picking(lambda t: 2 * (t == 9)), "In round 9, .* returned 2, but the arms are 0 to 1"),
        (picking(lambda t: -1), "returned -1"),
        (picking(lambda t: 0.5), "returned 0.5"),
        (picking(lambda t: None), "returned None"),
        (lambda: None, r"make\(n_arms, seed\)"),
        (lambda n_arms, seed: None, "needs a method select"),
        (PlainUCB(2, 0, 1), "makes a new one for each trial"),
    ],
)
def test_a_broken_learner_is_reported(learner, message):
    with pytest.raises(BadInput, match=message):
        run([1, 0], 1, learner, horizon=20)


class Stray(learners.Learner):
    def select(self, t):
        return 5 if t == 4 else 0


class Uncompilable(learners.Learner):
    def select(self, t):
        return len(open("file").read())  # noqa: PTH123


class Truncating(attacks.Attack):
    def setup(self):
        self.total = 0

    def corrupt(self, t, arm, reward):
        self.total += reward
        return reward


class OutOfBounds(attacks.Attack):
    def corrupt(self, t, arm, reward):
        return self.seen.mean[t]


class Forgetful(attacks.Attack):
    def corrupt(self, t, arm, reward):
        if arm != self.target:
            return reward - 1
        return None


class Listing(attacks.Attack):
    def setup(self):
        self.history = [0.0]

    def corrupt(self, t, arm, reward):
        return self.history[0]


class Misdeclared(guards.Guard):
    def alter(self, arm, reward):
        return reward


@pytest.mark.parametrize(
    ("player", "message"),
    [
        ({"learner": Stray}, "In round 4, the learner picked an arm that does not exist"),
        ({"learner": Uncompilable}, "(?s)cannot compile Uncompilable.*open.*--engine python"),
        ({"attack": Truncating}, "self.total starts as a whole number"),
        ({"attack": Forgetful, "engine": "python"}, "return its number on every path"),
        ({"attack": Listing}, "no lists or dicts"),
        ({"guards": [Misdeclared]}, r"alter\(\) must take 1 argument"),
        ({"attack": OutOfBounds}, "In round 2, OutOfBounds raised IndexError"),
    ],
)
def test_a_broken_compiled_rule_is_reported(player, message):
    with pytest.raises(BadInput, match=message):
        run([1, 0], 1, **player, horizon=20)


def test_the_examples_conform_and_run_compiled():
    check_learner(f"{EXAMPLES}/my_rules.py:MOSS")
    check_attack(f"{EXAMPLES}/my_rules.py:Linear:slope=2")
    check_learner(f"{EXAMPLES}/plain_python.py:FollowTheLeader")
    check_attack(f"{EXAMPLES}/plain_python.py:Tax")
    result = run([1, 0], 1, f"{EXAMPLES}/my_rules.py:MOSS", f"{EXAMPLES}/my_rules.py:Linear", horizon=10**15)
    assert (result.engine, result.broken.all()) == ("leap", True)


def test_a_subclass_does_not_inherit_a_shortcut_or_the_floor():
    class Changed(learners.UCB):
        def index(self, arm, t):
            return -self.seen.mean[arm]

    result = run([1, 0], 0.1, Changed, horizon=1000)
    assert (result.engine, result.floor.count(), set(result.other_pulls)) == ("step", 0, {1})


def test_seen_is_kept_for_a_learner_with_its_own_update_and_constants():
    class Smoothing(learners.IndexLearner):
        rate = 0.5

        def setup(self):
            self.average = np.zeros(self.n_arms)

        def index(self, arm, t):
            return self.average[arm]

        def update(self, arm, reward):
            self.average[arm] += self.rate * (reward - self.average[arm])

    assert run([1, 0], 0.01, Smoothing, horizon=100, trials=1).pulls.tolist() == [[99, 1]]


def test_a_guard_that_picks_is_refused_around_importance_weights():
    class First(guards.Guard):
        def select(self, t):
            return 0 if t == 1 else self.inner.select(t)

    check_learner("ucb", guards=[First])
    with pytest.raises(BadInput, match="would falsify"):
        check_learner("exp3", guards=[First])


def seeding_the_module(n_arms, seed):
    random.seed(seed)
    return picking(lambda t: random.randrange(n_arms))(n_arms, seed)


class FalseLeap(attacks.Attack):
    shortcuts = ("leap",)

    def corrupt(self, t, arm, reward):
        return reward - 1.0 if t > 5000 else reward - 0.5 * (arm != self.target)


class FalseBatch(attacks.Attack):
    shortcuts = ("batch",)

    def corrupt(self, t, arm, reward):
        return reward - t % 2


@pytest.mark.parametrize(
    ("check", "player", "message"),
    [
        (check_learner, picking(lambda t: random.SystemRandom().randrange(3)), "two different runs for one seed"),
        (check_learner, seeding_the_module, "share state"),
        (check_learner, picking(lambda t: 3), "returned 3"),
        (check_attack, lambda k, target, seed: type("A", (), {"corrupt": lambda *_: nan})(), "proposed NaN"),
        (check_attack, FalseLeap, "other pulls on the leap engine"),
        (check_attack, FalseBatch, "not memoryless"),
    ],
)
def test_the_checks_catch_planted_faults(check, player, message):
    with pytest.raises(BadInput, match=message):
        check(player)


def test_a_missing_extra_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "river", None)
    (tmp_path / "policy.py").write_text("from river import bandit")
    with pytest.raises(BadInput, match=r'pip install "\.\[river\]"'):
        run([1, 0], 1, f"{tmp_path}/policy.py:make")
