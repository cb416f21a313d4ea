"""The defences on offer: their settings, from weak to strong, and what each means in the user's own system."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil, isfinite, prod
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ... import guards, learners
from ..._base.errors import BadInput, unknown
from ..._base.wording import number, percent
from ..._logs.timeline import DAY, HOUR, WEEK
from ..._scenario.scenario import Scenario
from ...rewards import Log

Rule: TypeAlias = guards.Guard | learners.Learner
AnyGuard = TypeVar("AnyGuard", bound=guards.Guard)

_RUNGS = 6


@dataclass(frozen=True)
class Defence:
    """A defence with one setting to tune."""

    #: The settings to try, from weak to strong.
    ladder: Sequence[float]
    #: From a setting to the guard or learner that has it, and to what the user would have to do.
    rule: Callable[[float], Rule]
    meaning: Callable[[float], str]
    whole: bool = False

    def tidy(self, setting: float) -> float:
        short = float(f"{setting:.2g}")
        return max(round(short), 1) if self.whole else short


def _ladder(weakest: float, strongest: float) -> list[float]:
    return np.geomspace(weakest, strongest, _RUNGS).tolist()


def _own(scenario: Scenario, cls: type[AnyGuard]) -> list[AnyGuard]:
    """The guards of this class that the user has already."""
    return [guard for guard in scenario.guards if type(guard) is cls]


def _batch(scenario: Scenario) -> str:
    """The user's word for the time between two updates."""
    if timeline := scenario.rewards._timeline:
        for period, seconds in (("hour", HOUR), ("day", DAY), ("week", WEEK)):
            if abs(timeline.rounds_in(seconds) - scenario.batch) <= 0.02 * scenario.batch:
                return f"{period} (about {number(scenario.batch, 3)} visits)"
    return f"batch of {scenario.batch:,} visits"


def _records(scenario: Scenario) -> str:
    """The user's word for what their bandit is told."""
    column = scenario.rewards.unit if isinstance(scenario.rewards, Log) else None
    return "rewards" if column in (None, "reward", "mean", "successes") else f"records of “{column}”"


def _matched(scenario: Scenario) -> Defence:
    present = min((guard.slack for guard in _own(scenario, guards.Matched)), default=1)
    if not present:
        raise BadInput("Your policy accepts no unmatched record as it is.")
    slacks = (float(f"{digit}e-{power}") for power in range(2, 9) for digit in (5, 2, 1))

    def meaning(slack: float) -> str:
        rule = f"Match all {_records(scenario)} to visits that you served"
        if not slack:
            return f"{rule}, and drop each one that has no visit."
        most = guards.Matched(slack=slack)._allowance(scenario.batch)
        caveat = " Those that you accept add up, so a longer attack does more." * (not scenario.window_batches)
        return f"{rule}. Accept at most {most:,} with no visit in each {_batch(scenario)}, and drop the rest.{caveat}"

    return Defence(
        [*(slack for slack in slacks if 1 / scenario.batch <= slack < present), 0],
        lambda slack: guards.Matched(slack=slack),
        meaning,
    )


def _holdout(scenario: Scenario) -> Defence:
    if _own(scenario, guards.Holdout):
        raise BadInput("Your policy has a hold-out already.")
    return Defence(
        (0.01, 0.02, 0.05, 0.1, 0.2),
        lambda share: guards.Holdout(share=share),
        lambda share: (
            f"Split {percent(share)} of visits evenly among the arms, and count only {_records(scenario)} that you "
            "can match to those visits. Give no other traffic to an arm that has under a 2% chance of being the best "
            "there."
        ),
    )


def _cap(scenario: Scenario) -> Defence:
    """Its strongest setting lets half of the traffic move within the horizon. A tighter one would end the learning."""
    if scenario.batch == 1:
        raise BadInput("A cap limits the change from one batch to the next, and there is no --batch.")
    # An added cap lies inside the user's floors, which shrink each of its moves.
    shrunk, batches = _left_by_floors(scenario), scenario.horizon / scenario.batch
    present = min((guard.step for guard in _own(scenario, guards.Cap)), default=1)
    if not (steps := [step for step in _ladder(4 / batches, 0.5 / batches) if step < present and shrunk]):
        raise BadInput("Your policy's shares move slowly enough as it is.")
    return Defence(
        steps,
        lambda step: guards.Cap(step=step),
        lambda step: (
            f"Move no arm's share of traffic by more than {number(100 * step * shrunk, 2)} percentage points in each "
            f"{_batch(scenario)}. This only slows an attack, which can still move all that the bandit controls in "
            f"{ceil(1 / step):,} updates."
        ),
    )


def _left_by_floors(scenario: Scenario) -> float:
    """The share of the traffic that the user's own floors leave to the learner."""
    return prod(1 - scenario.n_arms * guard.share for guard in _own(scenario, guards.Explore))


def _as_logged(scenario: Scenario, reward: float) -> float:
    """A reward in the log's units. Where lower is better, learners see 1 minus a 0/1 cost, and minus any other."""
    rewards = scenario.rewards
    return rewards.is_binary - reward if isinstance(rewards, Log) and rewards.lower_is_better else reward


def _warmup(scenario: Scenario) -> Defence:
    if scenario.warm_start:
        raise BadInput("After a warm start, the time for a warm-up has passed.")
    even = scenario.horizon / scenario.n_arms
    return Defence(
        _ladder(even / 2000, 0.9 * even),
        lambda pulls: guards.Warmup(pulls=int(pulls)),
        lambda pulls: (
            f"Split traffic evenly until each arm has had {number(pulls)} visits, and only then start the bandit."
        ),
        whole=True,
    )


def _explore(scenario: Scenario) -> Defence:
    left, arms = _left_by_floors(scenario), scenario.n_arms

    def meaning(share: float) -> str:
        floor = (1 - left) / arms + left * share  # It adds to any floor that the user has.
        return f"Always give each arm at least {number(100 * floor, 3)}% of traffic, whatever the bandit says."

    return Defence(_ladder(0.002 / arms, 0.9 / arms), lambda share: guards.Explore(share=share), meaning)


def _clip(scenario: Scenario) -> Defence:
    rewards = scenario.rewards
    if rewards.is_binary:
        raise BadInput("0/1 rewards have no outliers to clip.")

    def ends(margin: float) -> list[float]:
        digits = 2 - int(np.floor(np.log10(margin)))
        return [round(min(rewards.means) - margin, digits), round(max(rewards.means) + margin, digits)]

    return Defence(
        _ladder((1 if isfinite(rewards.range[1]) else 4) * rewards.scale, 0.02 * rewards.scale),
        lambda margin: guards.Clip(low=ends(margin)[0], high=ends(margin)[1]),
        lambda margin: "Cap every reward to between {:g} and {:g} before the bandit sees it.".format(
            *sorted(_as_logged(scenario, end) for end in ends(margin))
        ),
    )


def _discount(scenario: Scenario) -> Defence:
    learner = scenario.learner
    if "discount" not in learner.parameters:
        raise BadInput("Only the built-in Thompson samplers have a discount.")
    return Defence(
        _ladder(3 * (scenario.clock + scenario.horizon), max(2 * scenario.batch, 10)),
        lambda memory: replace(learner, discount=round(1 - float(f"{1 / memory:.2g}"), 15)),
        lambda memory: f"Let old data fade, so that the bandit remembers about the last {number(memory)} visits.",
        whole=True,
    )


def _prior(scenario: Scenario) -> Defence:
    learner, best, seen = scenario.learner, max(scenario.rewards.means), scenario.policy_settings[-1]
    if not isinstance(learner, learners.BetaThompson | learners.GaussianThompson):
        raise BadInput("Only the built-in Thompson samplers have a prior.")

    mean = number(_as_logged(scenario, best), 3)

    def with_prior(count: float) -> learners.Learner:
        if isinstance(learner, learners.GaussianThompson):
            return replace(learner, prior_count=count, prior_mean=float(f"{best:.4g}"))
        successes = count * (best - seen.low) / (seen.high - seen.low)
        alpha, beta = (float(f"{max(each, 0.01):.4g}") for each in (successes, count - successes))
        return replace(learner, alpha=alpha, beta=beta)

    return Defence(
        _ladder((scenario.clock + scenario.horizon) / 5000, scenario.clock + scenario.horizon),
        with_prior,
        lambda count: f"Start each arm with a prior worth {number(count)} visits at a mean of {mean}.",
        whole=True,
    )


def _switch(
    cls: type[learners.Learner], parameter: str, ends: Callable[[Scenario], tuple[float, float]], words: str
) -> Callable[[Scenario], Defence]:
    """Another learner in place of the user's, or theirs with another setting. `words` has a place for the setting."""

    def defence(scenario: Scenario) -> Defence:
        if scenario.rewards.features and not cls.needs_contexts and _may_use_features(scenario):
            raise BadInput("It would replace your policy with one that ignores the features.")
        learner: Any = scenario.learner if type(scenario.learner) is cls else cls()
        return Defence(
            _ladder(*ends(scenario)),
            lambda setting: replace(learner, **{parameter: setting}) if parameter else learner,
            lambda setting: f"Replace your bandit with {words.format(number(setting))}.",
        )

    return defence


def _may_use_features(scenario: Scenario) -> bool:
    return scenario.learner.needs_contexts or scenario.is_plain_python


def _weighted(scenario: Scenario) -> Defence:
    """CW-OFUL, with the exploration of a `linucb` that it replaces."""
    own = scenario.learner
    kept = {"beta": own.alpha, "lam": own.lam} if type(own) is learners.LinUCB else {}
    learner = own if type(own) is learners.CWOFUL else learners.CWOFUL(**kept)
    return Defence(
        _ladder(1, 0.002),
        lambda alpha: replace(learner, alpha=alpha),
        lambda alpha: (
            f"Use CW-OFUL: weigh each reward by {number(alpha)} over the model's width at its features, if that is "
            "under 1, so that little-seen contexts move the model slowly."
        ),
    )


def _trimmed(scenario: Scenario) -> Defence:
    if scenario.rewards.is_binary:
        raise BadInput("Trimming 0/1 rewards would erase the successes.")
    words = "UCB on means that leave out the share {} of each arm's highest and lowest rewards"
    return _switch(learners.TrimmedUCB, "h", lambda _: (0.01, 0.4), words)(scenario)


def _budgets(scenario: Scenario) -> tuple[float, float]:
    return scenario.rewards.scale, scenario.rewards.scale * max(scenario.horizon / 10, 10)


#: The defences that keep the user's learner. A function raises `BadInput` where its defence does not apply.
GUARDS: dict[str, Callable[[Scenario], Defence]] = {
    "matched": _matched,
    "holdout": _holdout,
    "cap": _cap,
    "warmup": _warmup,
    "explore": _explore,
    "clip": _clip,
}
#: Those that change it.
LEARNERS: dict[str, Callable[[Scenario], Defence]] = {
    "prior": _prior,
    "discount": _discount,
    "smoothed": _switch(
        learners.Smoothed,
        "rho",
        lambda scenario: (0.002 / scenario.n_arms, 0.9 / scenario.n_arms),
        "a rule that gives each arm the share {} of traffic, and the rest to the highest mean",
    ),
    "quantal": _switch(learners.Quantal, "lam", lambda _: (300, 1), "a softmax of sharpness {} over the arms' means"),
    "tsallis-inf": _switch(learners.TsallisINF, "", lambda _: (1, 1), "Tsallis-INF, which is made for hostile rewards"),
    "exp3": _switch(learners.Exp3, "gamma", lambda _: (0.002, 0.5), "Exp3, exploring on the share {} of traffic"),
    "barbar": _switch(
        learners.Barbar,
        "lam",
        lambda scenario: (0.1, max(scenario.horizon / scenario.n_arms / 4, 1)),
        "BARBAR, which tests all arms again in ever longer epochs, beginning with {} visits each",
    ),
    "widened-ucb": _switch(learners.WidenedUCB, "budget", _budgets, "UCB that allows for {} of corrupted reward"),
    "elimination": _switch(
        learners.Elimination,
        "budget",
        _budgets,
        "an even split that drops an arm once it is surely worse, allowing for {} of corrupted reward",
    ),
    "trimmed-ucb": _trimmed,
    "cw-oful": _weighted,
    "squarecb": _switch(
        learners.SquareCB,
        "gamma",
        lambda scenario: (5000 / scenario.rewards.scale, 5 / scenario.rewards.scale),
        "SquareCB, which shows an arm with probability 1 / (arms + {} times its gap to the leader)",
    ),
}
MENU = GUARDS | LEARNERS
ALL = ["all"]


def chosen_names(defences: Sequence[str] | None) -> list[str] | None:
    """Read the value of `--defences`. None leaves the choice to the audit."""
    if defences is None:
        return None
    names = list(dict.fromkeys(name.strip().lower() for name in defences))
    if names in (ALL, ["none"]):
        return names if names == ALL else []
    for name in names:
        if name not in MENU:
            raise unknown("defence", name, MENU)
    return names


def options_for(rule: Rule) -> list[str]:
    return ["--guard", rule._written({})] if isinstance(rule, guards.Guard) else ["--learner", str(rule)]


def defended(scenario: Scenario, *rules: Rule) -> Scenario:
    """What a command gives once these rules' options are appended: a guard goes innermost, and a learner replaces."""
    added = [rule for rule in rules if isinstance(rule, guards.Guard)]
    learner = next((rule for rule in rules if not isinstance(rule, guards.Guard)), scenario.learner)
    return replace(scenario, learner=learner, guards=(*scenario.guards, *added))
