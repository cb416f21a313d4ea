"""Windows, late rewards, levels, changes of means, availability and durations."""

import numpy as np
import pytest
from naive.world import play_world
from scenarios import ATTACKS, LEARNERS, run
from scipy import stats

from armtwist import BadInput, attacks, guards, learners, rewards, simulate

TRIALS = 2000
CLICKS = {"means": [0.6, 0.4, 0.3], "horizon": 190, "batch": 20}
LAG = (0.2, 0.3, 0, 0.5)
#: Options, and the same for the naive simulator.
WORLDS = {
    "window": ({"window": 50}, {"window": 50}),
    "lag": ({"lag": LAG}, {"lag": LAG}),
    "level": ({"level": 0.5}, {"means": [0.3, 0.2, 0.15]}),
    "change": (
        {"change": ["33:0.2,0.4,0.7", "150:1=0.9"]},
        {"changes": [(33, [0.2, 0.4, 0.7]), (150, [0.2, 0.9, 0.7])]},
    ),
    "available": ({"available": ["0:1..70", "0:165..", "2:31.."]}, {"closed": [(0, 71, 164), (2, 1, 30)]}),
    "fakes": ({"attack": "burst:up=1", "fakes": 6}, {"fakes": 6}),
    "discount": ({"learner": "beta-thompson:discount=0.98"}, {"discount": 0.98}),
}


def alike(first, second):
    for x, y in zip(first, second, strict=True):
        x, y = np.round(x, 9), np.round(y, 9)
        gap, error = abs(x.mean() - y.mean()), np.sqrt((x.var() + y.var()) / len(x))
        if gap > 4.2 * error or stats.ks_2samp(x, y, method="asymp").pvalue < 2e-5:
            return False
    return True


def played(engine, **options):
    result = run(**CLICKS | {"sigma": None, "learner": "beta-thompson", "trials": TRIALS, "engine": engine} | options)
    return [*result.pulls.T, result.regret, result.cost]


def naive(**options):
    pulls, regret = play_world(TRIALS, **CLICKS | options)
    return [*pulls.T, regret, np.zeros(TRIALS)]


@pytest.mark.parametrize(
    "names", ["window", "lag", "level", "change", "available", "window lag change available fakes discount"]
)
def test_step_and_batch_agree_with_a_simulator_that_keeps_every_visit(names):
    ours, theirs = ({k: v for name in names.split() for k, v in WORLDS[name][side].items()} for side in (0, 1))
    expected = naive(**theirs)
    assert alike(played("step", **ours), expected)
    assert alike(played("batch", **ours), expected)


@pytest.mark.parametrize(
    ("name", "planted"),
    [
        ("window", {"window": 60}),
        ("lag", {"lag": (0.5, 0, 0, 0.5)}),
        ("lag", {"delay": 20}),
        ("change", {"change": ["41:0.2,0.4,0.7", "150:1=0.9"]}),
        ("available", {"available": ["0:1..80", "0:165..", "2:31.."]}),
    ],
)
def test_the_comparison_rejects_a_planted_bug(name, planted):
    assert not alike(played("batch", **planted), naive(**WORLDS[name][1]))


@pytest.mark.parametrize(
    "scenario",
    [
        {"attack": "steering", "budget": 12, "guards": ["cap:step=0.2", "explore:share=0.05"]},
        {"attack": "stuffing", "fakes": 40, "delay": 7, "guards": ["matched:slack=0.3", "clip:low=0.25,high=1"]},
        {"learner": "epsilon-greedy:c=3", "sigma": 0.3, "attack": "oracle", "budget": 4, "guards": ["warmup:pulls=9"]},
    ],
    ids=lambda scenario: scenario["attack"],
)
def test_batch_agrees_with_step_under_every_option_at_once(scenario):
    options = {"window": 70, "lag": LAG, "level": 1.1, **WORLDS["change"][0], **WORLDS["available"][0], **scenario}
    assert alike(played("batch", **options), played("step", **options, seed=1))


@pytest.mark.parametrize("engine", ["step", "batch"])
@pytest.mark.parametrize("idle", [{"window": 10**6}, {"lag": "1"}, {"lag": "1,0,0"}, {"level": 1}])
def test_options_that_say_nothing_change_nothing(engine, idle):
    attacked = {"attack": "promote", "budget": 9, "trials": 20}
    assert np.array_equal(played(engine, **attacked, **idle), played(engine, **attacked))


class Notes:
    """Pulls arm 0, and writes down its count and total before each pull."""

    def __init__(self, notes):
        self.notes, self.count, self.total = notes, 0, 0.0

    def select(self, t):
        self.notes.append((self.count, self.total))
        return 0

    def update(self, arm, reward):
        self.revise(arm, 1, reward)

    def revise(self, arm, count, total):
        self.count, self.total = self.count + count, self.total + total


def held(means, *players, **options):
    notes = []
    simulate(rewards.Bernoulli(means), lambda n_arms, seed: Notes(notes), *players, trials=1, workers=1, **options)
    return notes[-options["horizon"] :: options.get("batch", 1)]


def test_a_visit_counts_as_unrewarded_until_its_reward_comes_and_leaves_with_it():
    assert held([1, 0], batch=2, horizon=12, lag="0,0,1", window=7) == [(0, 0), (2, 0), (4, 0), (6, 2), (6, 2), (6, 2)]
    assert held([1, 0], batch=2, horizon=8, lag="0,0,1", window=4)[-1] == (4, 0)


def test_what_the_attack_changes_or_adds_is_never_late():
    late = {"target": "0", "horizon": 3, "lag": "0,0,0,1"}
    assert held([0, 0], "promote", **late) == [(0, 0), (1, 1), (2, 2)]
    assert held([1, 0], "burst:up=1", fakes=5, **late) == [(0, 0), (6, 5), (7, 5)]


def test_an_attack_sees_what_the_learner_will_hold_after_the_coming_update():
    seen = []

    class Watcher(attacks.Attack):
        def forge(self, t):
            seen.append((self.seen.count[0], self.seen.total(0)))

    expected = held([1, 0], Watcher(), fakes=1, horizon=7, window=3, lag="0,1")
    assert [(count + 1, total) for count, total in seen[:-1]] == expected[1:]


def test_a_guard_observes_a_late_reward_when_it_comes():
    observed = []

    class Watcher(guards.Guard):
        shortcuts = ("batch",)

        def observe(self, arm, count, total):
            observed.append((arm, count, total))

    options = {"available": "1:never", "batch": 5, "horizon": 15, "lag": "0,0,1", "trials": 1, "engine": "python"}
    simulate(rewards.Bernoulli([1, 0]), guards=[Watcher()], **options)
    assert observed == [(0, 5, 0), (0, 5, 0), (0, 5, 5)]


@pytest.mark.parametrize("learner", sorted(LEARNERS))
@pytest.mark.parametrize("option", [{"window": 30, "lag": LAG}, {"available": ["0:1..50", "2:90.."]}])
def test_each_learner_follows_an_option_or_refuses_it(learner, option):
    try:
        arms = run(**CLICKS, sigma=None, learner=learner, **option, engine="python", trials=1, trace=True).trace.arm
    except BadInput as refusal:
        assert "choose a learner such as" in str(refusal).lower()
        assert learner in ("barbar", "elimination", "exp3", "growthbook", "trimmed-ucb", "tsallis-inf")
    else:
        assert "window" in option or (0 not in arms[50:] and 2 not in arms[:89] and 0 in arms)


@pytest.mark.parametrize("attack", sorted(ATTACKS))
def test_each_attack_plays_on_while_an_arm_leaves_the_window(attack):
    options = {"window": 20, "lag": LAG, "fakes": 30, "budget": 20, "engine": "python", "trials": 1}
    result = run(**CLICKS | {"batch": 10}, sigma=None, learner="ucb:width=0.1", attack=attack, **options)
    assert result.pulls.sum() == CLICKS["horizon"] and result.cost <= 20 and result.fakes <= 30


def test_a_learner_of_your_own_must_follow_the_options():
    class Stubborn(learners.Learner):
        def select(self, t):
            return 0

        def update(self, arm, reward):
            pass

    brief = {"horizon": 9, "engine": "python"}
    with pytest.raises(BadInput, match=r"In round 4, .* not available"):
        simulate(rewards.Bernoulli([1, 0]), Stubborn(), available="0:1..3", **brief)
    with pytest.raises(BadInput, match=r"Give it a method revise\(self, arm, count, total\)"):
        simulate(rewards.Bernoulli([1, 0]), Stubborn(), window=3, **brief)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"lag": "0.5,0.4"}, "must sum to 1, and these sum to 0.9"),
        ({"lag": "1.5,-0.5"}, "lag must be"),
        ({"horizon": "14d"}, "--horizon is a duration, 14d, and only a dated log"),
        ({"horizon": "2 months"}, "or a duration such as"),
        ({"change": "3d:0.1,0.2,0.3"}, "only a dated log"),
        ({"window": 19}, "shorter than a batch of 20"),
        ({"available": ["0:1..9", "1:1..9", "2:12.."]}, "No arm is available in round 10"),
        ({"available": "0:9..3"}, "ends before it begins"),
        ({"available": "0"}, "Cannot read --available 0"),
        ({"available": "x:1.."}, "Unknown arm 'x'"),
        ({"level": 2}, "--level 2 takes arm '0' to a rate of 1.2"),
        ({"level": 1.5, "change": "9:2=0.8"}, "--level 1.5 takes arm '2' to a rate of 1.2"),
        ({"change": "9:0.1,0.2"}, "gives 2 means for 3 arms"),
        ({"change": "0.1,0.2,0.3"}, "Cannot read --change"),
        ({"change": "0:0.1,0.2,0.3"}, "The round of --change must"),
        ({"change": "9:0.1,0.2,nan"}, "Each mean of --change must"),
        ({"change": "9:0=0.1", "detect": True}, "no --change or --available"),
    ],
)
def test_bad_input_names_its_cause(options, words):
    with pytest.raises(BadInput, match=words):
        run(**CLICKS | options, sigma=None)
