"""Plays a batch at once. The learner is frozen inside it, so its picks are draws from one allocation."""

import numpy as np

from ..._base.arrays import Ints, frozen
from ..._machine.random import Key, Purpose, Stream
from ..._rules import Allocation, Allocator, Inbox, Schedule
from ..._scenario.scenario import Scenario
from ...learners._learner import Policy
from ..engine import Engine, shape_of
from ..floor import NO_FLOOR
from ..inboxes import HistogramInbox, behind_guards
from ..records import Records
from .approximations import palettes_for, pools_rewards, totals_suffice
from .palettes import Palette
from .spans import Draws, Halving, Pulls
from .spending import Allowances, PlannedSettlement, Settlement, Spending


def summing_inbox(policy: Policy, scenario: Scenario, schedule: Schedule, allocation: Allocation) -> Inbox:
    """Make the inbox that takes many equal records at once, for the learner inside its guards."""
    learner, inbox = policy._layers()[-1], None
    if learner._ranks_rewards:
        deviations = palettes_for(scenario)[0].deviations_about(np.array(scenario.world.rewards.means))
        inbox = HistogramInbox(learner, schedule, scenario, deviations, pools_rewards(scenario))
    elif not scenario.revises:
        inbox = learner._inbox(schedule, allocation)
    return behind_guards(policy, scenario, schedule, inbox)


class Batch(Engine):
    """A span is a run of rounds that share an allocation, a delivery, and what the attack does."""

    # Its parts are called through pointers, since compiling them into one function takes several times as long.
    calls = (
        *("_absorb", "corrupt", "_prepare"),
        *(
            name
            for each in (Allocator, Inbox, Allowances, Draws, Palette, Spending, Halving, Settlement)
            for name in each._interface
        ),
    )
    _kept = (*Engine._kept, "values", "counts", "noise_values", "noise_counts")
    single_rewards = False

    def __init__(self, scenario: Scenario, records: Records, counters: Ints, key: Key) -> None:
        super().__init__(scenario, records, counters, key)
        self.random = Stream(key, Purpose.BATCH)
        self.draws = Draws(self.random)
        self.palette, self.noise = (palette.using(self.draws) for palette in palettes_for(scenario))
        policy, allocation = vars(self).pop("policy"), Allocation(scenario.n_arms)
        self.allocator = policy._allocator(allocation)
        self.inbox = self.with_lateness(summing_inbox(policy, scenario, self.schedule, allocation), scenario)
        self.span = Pulls(allocation, self.draws)
        self.phase_ends = frozen(self.attack._phase_ends(), np.int64)
        self.is_noise = shape_of(scenario).is_noise
        self.reach_first = self.palette.stands_in or self.is_noise
        self.totals_suffice = totals_suffice(scenario)
        classes, noise_classes = self.palette.most_classes, self.noise.most_classes
        self.values, self.counts = np.zeros(classes), np.zeros(classes, np.int64)
        self.noise_values, self.noise_counts = np.zeros(noise_classes), np.zeros(noise_classes, np.int64)
        capacity = min(scenario.n_arms * classes * (noise_classes if self.is_noise else 1), scenario.in_flight)
        self.spending = Spending(capacity, self.attack, self.threat, self.inbox, self.schedule, self.span)
        self.allowances = self.spending.allowances
        self.settlement = (PlannedSettlement if self.spending.attack_plans else Settlement)(self.spending)

    def play(self) -> None:
        allocated_until, schedule = 0, self.schedule
        self.inbox.begin()
        while self.running():
            t = self.t + 1
            if t > self.phase_end:
                self.next_phase()
            if t > allocated_until:
                last = min(schedule.batch_end(t), self.phase_end)
                allocated_until = self.allocator.allocate(self.clock + t, self.clock + last) - self.clock
            same_delivery = schedule.open(t)
            if t > self.prepared_until:
                self.prepare_attack(t)
            self.play_span(t, min(allocated_until, same_delivery, self.same_attack_until(t), self.next_checkpoint))
            if schedule.updates_after(self.t):
                self.inbox.deliver(self.t)
        self.records.floor[self.row] = NO_FLOOR

    def same_attack_until(self, t: int) -> int:
        last = min(self.threat.steady_until(t), self.prepared_until)
        for end in self.phase_ends:
            if end >= t:
                return min(last, int(end))
        return last

    def play_span(self, first: int, last: int) -> None:
        self.random.seek(first)
        self.span.draw(self.clock + first, self.clock + last)
        picks = self.span.picks
        for arm in range(len(picks)):
            if picks[arm] > 0:
                self.pulls[arm] += picks[arm]
                self.pay(first, arm, picks[arm])
        if self.settlement.settle(first):
            self.pass_rounds(last - first + 1)
        else:
            self.diverged = True
            for arm in range(len(picks)):
                self.pulls[arm] -= picks[arm]

    def pay(self, t: int, arm: int, n: int) -> None:
        """Rounds that the attack cannot reach need no classes if their total will do, and that is exact."""
        reach, unreached = self.threat.reach, 0
        if self.reach_first:
            exposed = self.threat.is_open(t) and self.allowances.touches(arm)
            unreached = n - self.draws.binomial(n, reach) if exposed else n
            reach = 1.0
        if unreached < n:
            self.offer(t, arm, n - unreached, reach)
        if unreached > 0 and self.totals_suffice:
            self.spending.send(arm, self.palette.draw_mean(self.first_row + arm, unreached), unreached)
        elif unreached > 0:
            for i in range(self.palette.draw(self.first_row + arm, unreached, self.values, self.counts)):
                self.spending.send(arm, self.values[i], self.counts[i])

    def offer(self, t: int, arm: int, n: int, reach: float) -> None:
        """Draw n of an arm's rewards, and ask the attack once for each class of them."""
        for i in range(self.palette.draw(self.first_row + arm, n, self.values, self.counts)):
            reward, count = self.values[i], self.counts[i]
            if count > 0 and self.is_noise:
                self.replace_by_noise(arm, reward, count)
            elif count > 0:
                changed = self.spending.proposal(t, arm, reward)
                if changed != reward:
                    reached = self.draws.binomial(count, reach)
                    self.spending.hold(arm, reward, changed, reached)
                    count -= reached
                self.spending.send(arm, reward, count)

    def replace_by_noise(self, arm: int, reward: float, count: int) -> None:
        for i in range(self.noise.draw(0, count, self.noise_values, self.noise_counts)):
            changed = self.threat.within_bounds(reward, self.noise_values[i])
            self.spending.hold(arm, reward, changed, self.noise_counts[i])
