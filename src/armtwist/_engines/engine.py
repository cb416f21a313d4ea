"""What all engines share: the players, the counts, and writing down a trial."""

from typing import ClassVar, NamedTuple

import numpy as np

from .._base.arrays import Ints, frozen
from .._machine.compiled import Struct, restore
from .._machine.random import Key, trial_key
from .._rules import Inbox, Schedule, Tally
from .._scenario.scenario import Scenario
from .._scenario.world import World
from ..attacks._attack import Shape
from .lateness import LateInbox
from .records import Records

# The counters are a small array by which a running engine and the thread that watches it talk.
STOP, ROUND, WORK, TRIALS_DONE, WORK_DONE = range(5)
#: For `stride`: whether the attack makes it play single rounds, when at this pace the budget ends, and whether one
#: arm has had nearly all pulls.
HINDERED, BUDGET_ENDS, ONE_LEADS = 5, 6, 7


class Approximation(NamedTuple):
    """A way in which an engine is not exact for a scenario, with a bound on the error."""

    #: "rewards", "probabilities" or "trimmed_mean".
    of: str
    bound: float
    message: str


def shape_of(scenario: Scenario) -> Shape:
    """What the scenario's attack declares of its proposals."""
    return scenario.attack_shape


def new_counters() -> Ints:
    return np.zeros(16, np.int64)  # Longer than a cache line, so that workers do not slow each other.


class Engine(Struct):
    """Plays one trial. Compiled, it is put back to its first state and plays the next."""

    #: The methods of learners, attacks and samplers that it calls, which must be compiled for it.
    calls: ClassVar[tuple[str, ...]]
    #: Whether it hands rewards to the learner one by one.
    single_rewards: ClassVar[bool] = True
    _kept: ClassVar[tuple[str, ...]] = ("counters",)
    _long_running = ("play_trials",)
    #: Where records wait for the learner. Each engine makes its own.
    inbox: Inbox

    def __init__(self, scenario: Scenario, records: Records, counters: Ints, key: Key) -> None:
        self.records = records
        self.counters = counters
        self.key = key
        self.seed = scenario.seed
        self.horizon = scenario.horizon
        self.target = scenario.target_arm
        self.policy = scenario.start_policy(key, self.single_rewards)
        self.opening = self.policy._layers()[-1].opening
        self.tally = vars(self.policy._layers()[-1]).get("seen", Tally(0))  # A plain Python learner has none.
        self.threat = scenario.start_threat(key)
        self.attack = scenario.start_attack(key, self.threat)
        #: The learner's round t is the scenario's round t - clock.
        self.clock = scenario.clock
        self.schedule = Schedule(
            scenario.batch, scenario.delay, scenario.horizon, scenario.clock, len(scenario.lag_shares)
        )
        #: The last round before the attack must be prepared again.
        self.prepared_until = 0
        self.pulls = np.zeros(scenario.n_arms, np.int64)
        self.t = 0
        self.diverged = False
        self.row = 0
        self.checkpoint = 0
        self.next_checkpoint = int(records.checkpoints[0])
        self.lay_out_phases(scenario.world)

    def lay_out_phases(self, world: World) -> None:
        self.phase_ends_at, self.available = world.ends, frozen(world.available, np.bool_)
        self.phase_means = frozen(world.means())
        self.gaps = frozen(world.gaps())
        #: The phase in play, its last round, and the row of its first arm among those of all phases.
        self.phase, self.phase_end, self.first_row = 0, int(world.ends[0]), 0
        #: The pulls and the regret of earlier phases.
        self.earlier_pulls, self.earlier_regret = np.zeros_like(self.pulls), 0.0
        self.means_now = self.phase_means[0].copy()
        self.opening.offer(world.available[0])
        if len(world.ends) > 1:
            self.attack._follow_means(self.means_now)

    def next_phase(self) -> None:
        self.earlier_regret = self.regret()
        self.phase += 1
        self.phase_end, self.first_row = int(self.phase_ends_at[self.phase]), self.phase * len(self.pulls)
        for arm in range(len(self.pulls)):
            self.earlier_pulls[arm], self.means_now[arm] = self.pulls[arm], self.phase_means[self.phase, arm]
        self.opening.offer(self.available[self.phase])

    def with_lateness(self, inbox: Inbox, scenario: Scenario) -> Inbox:
        """Put the inbox behind one that deals with a window and a lag, if there are any."""
        if not scenario.revises:
            return inbox
        vars(self)["calls"] = (*self.calls, *LateInbox.calls)
        return LateInbox(self.attack, self.schedule, inbox, scenario, self.key)

    def play(self) -> None:
        """Play rounds while `running`."""
        raise NotImplementedError

    def play_trials(self, first: int, stop: int, snapshot: Ints) -> None:
        for trial in range(first, stop):
            if self.counters[STOP]:
                return
            restore(snapshot)
            self.key[0] = trial_key(self.seed, trial)
            self.play_trial(trial)

    def play_trial(self, trial: int) -> None:
        records, row = self.records, trial - self.records.first_trial
        self.row = row
        self.play()
        while self.checkpoint < len(records.checkpoints):
            self.pass_checkpoint()
        records.rounds[row], records.diverged[row] = self.t, self.diverged
        records.cost[row], records.corrupted[row] = self.threat.cost, self.threat.corrupted
        records.fakes[row] = self.threat.fakes - self.threat.fakes_left
        for arm in range(len(self.pulls)):
            records.pulls[row, arm] = self.pulls[arm]
        for arm in range(records.seen_counts.shape[1]):
            records.seen_counts[row, arm], records.seen_totals[row, arm] = self.tally.count[arm], self.tally.total(arm)
        self.counters[WORK_DONE] += self.counters[WORK]
        self.counters[ROUND] = self.counters[WORK] = 0
        self.counters[TRIALS_DONE] += 1

    def prepare_attack(self, t: int) -> None:
        """Let it act before round t's pull, and send off any fakes that it adds."""
        threat = self.threat
        self.prepared_until, self.schedule.round = self.attack._prepare(t), t
        for group in range(threat.fake_groups):
            arm, reward, count = (
                int(threat.fake_arms[group]),
                threat.fake_rewards[group],
                int(threat.fake_counts[group]),
            )
            self.attack._absorb(arm, count, count * reward)
            self.inbox.post_fakes(arm, reward, count)
            self.inspect(t, arm, reward, count)
        threat.fake_groups = 0

    def inspect(self, t: int, arm: int, reward: float, count: int) -> None:
        """Show equal records to the detector, if the engine has one."""

    def running(self) -> bool:
        self.counters[ROUND] = self.t
        return self.t < self.horizon and not self.diverged and not self.counters[STOP]

    def pass_rounds(self, rounds: int) -> None:
        """Move the clock on, no further than the next checkpoint. The pulls are already counted."""
        self.t += rounds
        if self.t == self.next_checkpoint:
            self.pass_checkpoint()

    def pass_checkpoint(self) -> None:
        records, row, column = self.records, self.row, self.checkpoint
        records.cost_curve[row, column] = self.threat.cost
        records.other_pulls_curve[row, column] = self.t - self.pulls[self.target]
        records.regret_curve[row, column] = self.regret()
        self.checkpoint += 1
        if self.checkpoint < len(records.checkpoints):
            self.next_checkpoint = int(records.checkpoints[self.checkpoint])

    def regret(self) -> float:
        """Against the best arm that was available."""
        total = self.earlier_regret
        for arm in range(len(self.pulls)):
            total += (self.pulls[arm] - self.earlier_pulls[arm]) * self.gaps[self.phase, arm]
        return total
