"""When rewards reach the learner."""

from ..._machine.compiled import Struct
from ..._scenario.scenario import Scenario


class Schedule(Struct):
    """Rewards wait in a ring, which has a slot for each coming update. Rounds are by the scenario's clock."""

    def __init__(self, scenario: Scenario) -> None:
        self.batch = scenario.batch
        self.delay = scenario.delay
        self.horizon = scenario.horizon
        self.clock = scenario.clock
        self.n_slots = min(self.delay, self.horizon) // self.batch + 2
        #: The first round of the span in play, the round after which its rewards arrive, and their slot.
        self.first = self.due = self.slot = 0

    def batch_end(self, t: int) -> int:
        return ((t - 1) // self.batch + 1) * self.batch

    def slot_of(self, due: int) -> int:
        return (due - 1) // self.batch % self.n_slots

    def open(self, t: int) -> int:
        """Begin a span with round t. Return the last round whose rewards arrive with its own."""
        self.first, self.due = t, self.batch_end(t + self.delay)
        self.slot = self.slot_of(min(self.due, self.batch_end(self.horizon) + 1))
        return self.due - self.delay
