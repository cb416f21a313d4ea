"""What a policy loses: with no attack, under the strongest attack at one limit, and if the target becomes the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._base.arrays import Floats
from ..._base.errors import BadInput
from ..._base.intervals import Estimate, mean_of
from ..._base.records import HIDDEN, INLINE
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from ..search.starts import guesses
from ..search.strongest import Found
from ..search.words import in_words
from .clean import reward
from .effort import FigureEffort
from .figure import Limit
from .figure_search import FigureSearch
from .finder import for_choosing

#: Enough first guesses for each family to promote each of a few arms, and the finalists that are kept.
_GUESSES, _LEADS = 12, 4


@dataclass(frozen=True)
class Loss:
    """Reward that is lost, and its share of what the policy as it is would have earned."""

    reward_lost: Estimate
    share: Estimate

    @classmethod
    def between(cls, earned: Floats, kept: Floats) -> "Loss":
        """From each trial's reward. The share is kept finite where nothing is earned."""
        lost = earned - kept
        return cls(mean_of(lost), mean_of(np.clip(lost / max(abs(float(earned.mean())), 1e-300), -1e9, 1e9)))

    def is_clearly_under(self, other: "Loss") -> bool:
        return (self.reward_lost.high or 0) < (other.reward_lost.low or 0)


@dataclass(frozen=True)
class Harm:
    """What the attack that was found to lose the most reward does on fresh trials."""

    loss: Loss = field(metadata=INLINE)
    regret: float
    attack: str
    attack_in_words: str
    tuned: bool
    #: The options of the `armtwist run` that plays those trials.
    run: Mapping[str, Any] = field(metadata=HIDDEN)


class HarmSearch:
    """Attacks each policy with the same level of one limit, from round 1."""

    def __init__(self, base: FigureSearch, limit: Limit, level: float) -> None:
        self.base, self.simulator, self.axis = base, base.simulator, base.question.axes[limit]
        self.limit, self.level = limit, self.axis.tidy(level)
        #: What did most against the policy as it is, from which each other search starts.
        self.leads: Sequence[Attack] = [best.attack] if (best := base.attacks.get(("launch", limit))) else []

    def find(self, scenario: Scenario, effort: FigureEffort, starts: Sequence[Attack] = ()) -> Found:
        """Search on the fixed trials of all choices. Only an effort that tunes tries the catalogue too."""
        limited = self.axis.at(for_choosing(scenario), self.level)
        tried = [*starts, *self.leads[:_LEADS], *guesses(limited, "regret", False, _GUESSES)]
        return self.simulator.strongest(limited, effort, tried, effort.evaluations > 0, "regret")

    def measure(self, scenario: Scenario, attack: Attack, effort: FigureEffort) -> Harm:
        attacked = replace(self.axis.at(scenario, self.level), attack=attack)
        result = self.simulator.play(attacked, range(effort.trials))
        return Harm(
            Loss.between(reward(self.simulator.clean(self.base.scenario, effort.trials)), reward(result)),
            float(result.regret.mean()),
            str(attack),
            in_words(attack, attacked),
            effort.evaluations > 0,
            attacked.spec() | {"trials": effort.trials, "engine": result.engine},
        )


def loss_if_target_is_best(base: FigureSearch, scenario: Scenario, trials: int) -> Loss | None:
    """What a defended policy gives up if the target and the best arm swap means from round 1 on.

    It is None where the arms have no one mean each, or cannot be given another.
    """
    if scenario.change or not scenario.rewards.stands_still:
        return None
    rewards, means = scenario.rewards, list(scenario.rewards.means)
    best, target = int(np.argmax(means)), scenario.target_arm
    means[best], means[target] = means[target], means[best]
    change = "1:" + ",".join(str(rewards._as_rewards((mean,))[0]) for mean in means)
    try:
        swapped = [replace(each, level=1, change=(change,)) for each in (base.scenario, scenario)]
    except BadInput:
        return None
    return Loss.between(*(reward(base.simulator.play(each, range(trials))) for each in swapped))
