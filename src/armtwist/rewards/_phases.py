"""Arms whose means are moved: by a level, or from one phase of a run to the next."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._machine.random import Key
from ._bernoulli import DiscreteSampler
from ._gaussian import GaussianSampler
from ._source import Rewards, Sampler


def moved(rewards: Rewards, means: tuple[float, ...], cause: str) -> Rewards:
    """A new source whose arms have these means. An error begins with the option that asked for them."""
    low, high = rewards.range
    for arm, mean in zip(rewards.arms, means, strict=True):
        if not (low <= mean <= high and np.isfinite(mean)):
            shown, *ends = (rewards._as_rewards((each,))[0] for each in (mean, low, high))
            raise BadInput(
                f"{cause} takes arm {arm!r} to {'a rate' if rewards.is_binary else 'a mean'} of {shown:.6g}, "
                f"which must lie from {min(ends):g} to {max(ends):g}. Give a value that keeps it there."
            )
    return rewards._with_means(means)


class Phases(Rewards):
    """The arms of several sources, one source after another. An engine draws each phase from its own arms."""

    def __init__(self, phases: Sequence[Rewards]) -> None:
        self._phases = phases
        self.means = tuple(mean for phase in phases for mean in phase.means)

    @cached_property
    def _deviations(self) -> Floats | None:
        deviations = [each for phase in self._phases if (each := phase._deviations) is not None]
        return np.concatenate(deviations) if deviations else None

    @cached_property
    def _outcomes(self) -> list[tuple[Floats, Floats]] | None:
        return [outcome for phase in self._phases for outcome in phase._outcomes or ()] or None

    def _sampler(self, key: Key) -> Sampler:
        if self._deviations is not None:
            return GaussianSampler(self.means, self._deviations, key)
        return DiscreteSampler(self._outcomes or (), key)
