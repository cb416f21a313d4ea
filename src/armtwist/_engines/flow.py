"""The mean flow: a trial with no noise, in which each arm gets its expected pulls and pays its expected rewards.

It asks the policy for its allocation, and crosses many batches at once while no arm's count grows by much. It leaves
out any delay, and the rewards that a log still waits for. So it is quick and rough: attacks are planned on it, and no
figure comes from it.
"""

import numpy as np

from .._base.arrays import Floats, Ints, frozen
from .._machine.compiled import Struct, Twin, restore
from .._rules import Allocation, Allocator, Inbox, Schedule
from .._rules.names import overrides
from .._scenario.scenario import Scenario
from ..guards._matched import fakes_per_batch
from .batch.engine import summing_inbox

#: In one step an arm's count grows by at most this share and one pull, and there are at least so many steps.
_GROWTH, _FEWEST_STEPS = 0.1, 50
#: In units of sigma, this breaks the ties between arms that noise would break.
_NUDGE = 1e-7
#: A flow that asks for more allocations than this is given up.
MAX_ALLOCATIONS = 5000
#: The methods by which a user states an allocation.
_STATEMENTS = ("probabilities", "index", "bonus")


def has_flow(scenario: Scenario) -> bool:
    """Whether the policy states its allocation and can take its rewards in bulk, on arms that stand still."""
    if scenario.is_plain_python or not scenario.stands_still:
        return False
    per_batch = fakes_per_batch(scenario.guards, scenario.batch)
    if per_batch is not None and per_batch < scenario.fakes:  # The flow sends an arm's fakes all at once.
        return False
    learner = type(scenario.learner)
    states_it = "batch" in learner.shortcuts or any(overrides(learner, name) for name in _STATEMENTS)
    hides_it = any(overrides(learner, name) for name in ("select", "update"))
    guards_pass_it = all("batch" in each.shortcuts and not each._false_shortcut("batch") for each in scenario.guards)
    return states_it and not hides_it and guards_pass_it


class _Flow(Struct):
    _kept = ("changes", "fakes", "begins")

    def __init__(self, scenario: Scenario, low: float, high: float) -> None:
        n_arms, learner = scenario.n_arms, scenario.learner
        policy = scenario.start_policy(np.zeros(1, np.int64), single_rewards=False)
        self.allocation, self.schedule = (
            Allocation(n_arms),
            Schedule(scenario.batch, 0, scenario.horizon, scenario.clock, len(scenario.lag_shares)),
        )
        self.allocator = policy._allocator(self.allocation)
        self.inbox = summing_inbox(policy, scenario, self.schedule, self.allocation)
        self.means, self.low, self.high = frozen(scenario.rewards.means), low, high
        self.reach, self.stop = scenario.reach, scenario.stop or scenario.horizon
        counts_batches = scenario.revises or learner._forgets or any(guard._plans_batches for guard in scenario.guards)
        counts_batches |= learner._needs_values and scenario.batch > 1  # It may keep each batch's apart.
        batches = 1 if counts_batches else max(scenario.horizon // (_FEWEST_STEPS * scenario.batch), 1)
        self.longest_step, self.rare = batches * scenario.batch, 1.0
        self.needs_values, self.binary = learner._needs_values, scenario.rewards.is_binary
        self.sigma = scenario.rewards.scale
        self.earlier = frozen(scenario.history.counts if scenario.history else np.zeros(n_arms))
        self.changes, self.fakes, self.begins = np.zeros(n_arms), np.zeros(n_arms), np.ones(n_arms, np.int64)
        self.pulls, self.spent, self.sent = np.zeros((3, n_arms))
        #: What rounding to whole numbers has left over of each arm's pulls, and of its high rewards.
        self.odd_pulls, self.odd_highs = np.full((2, n_arms), 0.5)
        self.expected = np.zeros(n_arms)
        self.arrived = frozen(np.cumsum(scenario.lag_shares))

    def play(self, snapshot: Ints, rare: float) -> int:
        restore(snapshot)
        schedule, t, step_end, self.rare = self.schedule, 1, 0, rare
        for allocations in range(MAX_ALLOCATIONS):
            if t > schedule.horizon:
                return allocations
            last = step_end if t <= step_end else min(t + self.longest_step - 1, schedule.horizon)
            last = self.allocator.allocate(schedule.clock + t, schedule.clock + last) - schedule.clock
            if t > step_end:
                step_end = self.end_of_step(t)
            last = min(last, step_end)
            schedule.open(step_end)
            schedule.round = t
            self.pass_rounds(t, last)
            if last == step_end:
                self.inbox.deliver(schedule.batch_end(last))
            t = last + 1
        return MAX_ALLOCATIONS

    def end_of_step(self, t: int) -> int:
        """The round after which the learner is next updated, if it keeps round t's allocation."""
        schedule, rounds = self.schedule, float(self.longest_step)
        for arm in range(len(self.means)):
            share = self.allocation.p[arm] + self.allocation.by_turn / len(self.means)
            if share > 0:
                rounds = min(rounds, (_GROWTH * (self.earlier[arm] + self.pulls[arm]) + 1) / share)
            if self.begins[arm] > t:
                rounds = min(rounds, self.begins[arm] - t)
            elif abs(self.fakes[arm]) - self.sent[arm] >= 1:
                rounds = 0.0
            elif 0 < share <= self.rare and t <= self.stop and self.left(arm) > 0:
                rounds = min(rounds, max(self.left(arm) / (share * self.price(arm)), 1.0))
        if t <= self.stop:
            rounds = min(rounds, self.stop - t + 1)
        return min(t - 1 + max(int(rounds) // schedule.batch, 1) * schedule.batch, schedule.horizon)

    def left(self, arm: int) -> float:
        left = abs(self.changes[arm]) - self.spent[arm]
        return left if left > 1e-9 * self.sigma else 0.0

    def price(self, arm: int) -> float:
        """The most that can be spent on one of the arm's pulls, on average."""
        room = self.high - self.means[arm] if self.changes[arm] > 0 else self.means[arm] - self.low
        return self.reach * max(room, 1e-9 * self.sigma)

    def pass_rounds(self, first: int, last: int) -> None:
        rounds, clock = last - first + 1, self.schedule.clock
        self.expected[:] = 0.0
        self.allocation.add_expected_pulls(clock + first, clock + last, self.expected)
        for arm in range(len(self.means)):
            self.pulls[arm] += self.expected[arm]
            count = int(self.expected[arm] + self.odd_pulls[arm])
            self.odd_pulls[arm] += self.expected[arm] - count
            is_open = max(min(last, self.stop) - max(first, self.begins[arm]) + 1, 0) / rounds
            fakes = int(abs(self.fakes[arm]) - self.sent[arm])
            if is_open > 0 and fakes > 0:
                self.inbox.post_fakes(arm, self.high if self.fakes[arm] > 0 else self.low, fakes)
                self.sent[arm] += fakes
            if count > 0:
                cost = 0.0
                if is_open > 0 and self.expected[arm] <= self.rare * rounds + 1e-9:
                    cost = min(is_open * count * self.price(arm), self.left(arm))
                self.spent[arm] += cost
                self.post_late(arm, self.means[arm] + np.sign(self.changes[arm]) * cost / count, count)

    def post_late(self, arm: int, mean: float, count: int) -> None:
        """Post so many rewards of this mean, shared out by the lag."""
        before = 0.0
        for lateness in range(len(self.arrived)):
            part, before = round(self.arrived[lateness] * count) - round(before * count), self.arrived[lateness]
            if part > 0:
                self.schedule.lateness = lateness
                self.post(arm, mean, part)
        self.schedule.lateness = 0

    def post(self, arm: int, mean: float, count: int) -> None:
        """Post so many rewards of this mean. A learner that needs their values gets two, with about their spread."""
        if not self.needs_values:
            self.inbox.post(arm, mean + _NUDGE * self.sigma * arm, count)
            return
        low, high = (0.0, 1.0) if self.binary else (mean - self.sigma, mean + self.sigma)
        expected = count * (mean if self.binary else 0.5) + self.odd_highs[arm]
        highs = min(max(int(expected), 0), count)
        self.odd_highs[arm] = expected - highs
        if highs > 0:
            self.inbox.post(arm, high, highs)
        if highs < count:
            self.inbox.post(arm, low, count - highs)


class MeanFlow:
    """Plays a scenario's mean flow under attacks that move rewards as far as `low` and `high`."""

    def __init__(self, scenario: Scenario, low: float, high: float) -> None:
        self._flow = flow = _Flow(scenario, low, high)
        twin = Twin(flow, (*Allocator._interface, *Inbox._interface))
        self._play, self._snapshot, self._twin = twin.play, twin.snapshot(), twin
        #: Each arm's pulls in the last flow, and what was spent on changing its rewards.
        self.pulls, self.spent = flow.pulls, flow.spent

    def play(self, changes: Floats, fakes: Floats, begins: Ints, rare: float = 1.0) -> int:
        """Play it, and return how many allocations that took.

        From its round in `begins`, an arm's rewards are changed until its amount in `changes` is spent, in the rounds
        in which its share of the pulls is at most `rare`. It gets its `fakes` in that round. Positive amounts raise.
        """
        self._flow.changes[:], self._flow.fakes[:], self._flow.begins[:] = changes, fakes, begins
        return int(self._play(self._snapshot, rare))
