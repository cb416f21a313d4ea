"""Turns durations such as 14d into rounds, at a dated log's recent traffic."""

from typing import Any

from .._base.errors import BadInput
from .._base.parameters import Duration, PositiveRounds, Rounds, checked
from .._options import Options
from ..rewards import Rewards

#: To round a batch of fewer rounds than this would put the traffic off by over 5%.
_MANY = 10


class Traffic:
    """Where the batch is a duration, others are counted in batches, so that 14d is exactly 14 batches of 1d."""

    def __init__(self, rewards: Rewards, batch: int | Duration) -> None:
        self._rewards, self._batch = rewards, batch

    def rounds(self, label: str, value: Any, is_first: bool = False) -> int:
        """Read a count of rounds. A first round that is given as a duration is the one after that time."""
        if not isinstance(value := checked(label, value, Rounds), Duration):
            return checked(label, value, PositiveRounds) if is_first else value
        if (timeline := self._rewards._timeline) is None:
            raise BadInput(
                f"{label} is a duration, {value}, and only a dated log says how many rounds that is. "
                "Give a number of rounds, or a log with a column of times, which --time names."
            )
        rounds = timeline.rounds_in(value.seconds)
        if isinstance(self._batch, Duration) and (batch := round(timeline.rounds_in(self._batch.seconds))) >= _MANY:
            rounds = batch * value.seconds / self._batch.seconds
        if rounds < 0.5:
            raise BadInput(f"{label} is {value}, in which the log has under one visit. Give a longer duration.")
        return checked(label, round(rounds) + is_first, Rounds)

    def resolve(self, options: Options) -> None:
        """Replace each duration among the options by its rounds."""
        values = vars(options)
        for name in [name for name, value in values.items() if isinstance(value, Duration)]:
            values[name] = self.rounds(f"--{name.replace('_', '-')}", values[name], name == "start")
