"""The results as users call them: with the arguments of `simulate`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

from .._base.files import JSON_HEAD
from .._scenario.catalogue import Spec
from .._scenario.scenario import Scenario
from ..rewards import Rewards
from . import _concentration, _greedy, _ucb, _zuo_ucb
from ._statement import Statement

#: The paper's upper bounds are about its own attack, and the other results about any.
DEFAULT_ATTACK = "zuo-ucb"

_RESULTS: tuple[Callable[[Scenario], Statement], ...] = (
    _ucb.certificate,
    _concentration.event_e,
    _zuo_ucb.lemma_2,
    _zuo_ucb.theorem_1,
    _zuo_ucb.closed_form,
    _ucb.theorem_2,
    _ucb.theorem_2_as_proved,
    _greedy.lemma_3,
    _greedy.theorem_3,
)


class Bounds(Mapping[str, Statement]):
    """Every result for one scenario, each under the name of its function."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._statements = {result.__name__: result(scenario) for result in _RESULTS}

    def __getitem__(self, name: str) -> Statement:
        return self._statements[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._statements)

    def __len__(self) -> int:
        return len(self._statements)

    def __repr__(self) -> str:
        values = {name: statement.value for name, statement in self.items() if statement.applies}
        return f"<Bounds for {self._scenario.headline()}: {values}>"

    def to_dict(self) -> dict[str, Any]:
        """What `armtwist bounds --json` prints."""
        scenario = self._scenario
        spec = {name: value for name, value in scenario.spec().items() if name not in ("trials", "seed", "detect")}
        return {
            **JSON_HEAD,
            "spec": spec,
            "arms": list(scenario.rewards.arms),
            "target": scenario.target,
            "warnings": list(scenario.rewards.warnings),
            "results": {name: statement.to_dict() for name, statement in self.items()},
        }


def bounds(rewards: Rewards, learner: Spec = "ucb", attack: Spec = DEFAULT_ATTACK, **options: Any) -> Bounds:
    """Every result, and whether its conditions hold. The options are those of `simulate` that shape a scenario.

    >>> from armtwist import rewards
    >>> found = bounds(rewards.Gaussian([1, 0]), share=0.99)
    >>> round(found["theorem_2"].value, 1), found["theorem_3"].applies
    (1.8, False)
    """
    return Bounds(Scenario(rewards, learner, attack, **options))


class _Result(Protocol):
    def __call__(self, rewards: Rewards, learner: Spec = ..., attack: Spec = ..., **options: Any) -> Statement: ...


def _called_like_bounds(result: Callable[[Scenario], Statement], learner: Spec = "ucb") -> _Result:
    def public(rewards: Rewards, learner: Spec = learner, attack: Spec = DEFAULT_ATTACK, **options: Any) -> Statement:
        return result(Scenario(rewards, learner, attack, **options))

    public.__name__ = public.__qualname__ = result.__name__
    public.__doc__ = result.__doc__
    return public


certificate = _called_like_bounds(_ucb.certificate)
event_e = _called_like_bounds(_concentration.event_e)
lemma_2 = _called_like_bounds(_zuo_ucb.lemma_2)
theorem_1 = _called_like_bounds(_zuo_ucb.theorem_1)
closed_form = _called_like_bounds(_zuo_ucb.closed_form)
theorem_2 = _called_like_bounds(_ucb.theorem_2)
theorem_2_as_proved = _called_like_bounds(_ucb.theorem_2_as_proved)
lemma_3 = _called_like_bounds(_greedy.lemma_3, "epsilon-greedy")
theorem_3 = _called_like_bounds(_greedy.theorem_3, "epsilon-greedy")
