"""The attack that follows a plan, which gives each arm its own orders."""

from collections.abc import Sequence
from functools import lru_cache
from math import inf, isnan, nan
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._base.parameters import MAX_ROUNDS, Finite, Name, PositiveCount, Probability, checked
from .._rules import Setting
from ._attack import AttackSetting, Shape
from ._tunable import PLANS_PER_BATCH
from ._windows import NO_WINDOW, Entry, Window, Windowed, window_in

#: The parameters that hold orders.
CHANGES, FAKES = ("down", "up"), ("blame", "praise")
KINDS = (*CHANGES, *FAKES)
#: The rank that stands for the promoted arm.
TARGET = 0
#: An arm's share of the pulls is measured over at least the first number of rounds. A batch's first part has at most
#: the second.
_FEWEST_ROUNDS, _MOST_ROUNDS = 16, 128
#: An arm still counts as rare with so many pulls over its share.
_STRAY_PULLS = 1.5


class Order(NamedTuple):
    rank: int
    window: Window
    level: float | None = None

    def __str__(self) -> str:
        level = "" if self.level is None else f":{self.level!r}".replace("+", "")
        return f"{self.rank or 'target'}:{self.window}{level}"


def orders_in(text: str | None) -> list[Order]:
    return [] if text is None else [_order(part.strip()) for part in text.split("/")]


def written(orders: Sequence[Order]) -> str | None:
    return "/".join(map(str, orders)) or None


@lru_cache(maxsize=4096)  # A search reads each plan many times.
def _order(text: str) -> Order:
    arm, *parts = text.split(":")
    if len(parts) not in (1, 2):
        raise ValueError("Input should be ARM:WINDOW or ARM:WINDOW:LEVEL, as in 1:1..@0.4 or target:500..:0.6")
    rank = TARGET if arm == "target" else checked("an arm other than target", arm, PositiveCount)
    return Order(rank, window_in(parts[0]), checked("the level", parts[1], Finite) if parts[1:] else None)


Orders = Annotated[Name, AfterValidator(lambda text: written(orders_in(text)))]


def by_rank(means: Sequence[float] | Floats, promoted: int) -> list[int]:
    """The promoted arm, and then the others from the best down."""
    return [promoted, *(int(arm) for arm in np.argsort(-np.asarray(means), kind="stable") if arm != promoted)]


class Plan(Windowed):
    """Follows orders for single arms, which change their rewards and add fakes. `search` works such plans out.

    An order is written ARM:WINDOW, and several are joined by a slash. ARM is `target`, or a rank among the other arms,
    with 1 for the best. WINDOW is FIRST..LAST@SHARE as in `timetable`. With no order at all, it lowers the best of the
    other arms throughout.

    An order to change rewards may end in :LEVEL. It then pays only what holds the arm's delivered mean at that level.
    An order for fakes sends its SHARE of them at once, in round FIRST.

    Args:
        down, up: The orders to lower and to raise real rewards.
        blame, praise: The orders to add fakes of the lowest and of the highest reward.
        rare: It changes an arm's rewards only while the arm gets at most this share of the pulls. A learner that
            weighs its rewards gives those the most weight.
        arm: The name of the arm that `target` stands for. By default the scenario's target.
        fall_to, rise_to: What the rewards fall and rise to, as in `timetable`.

    Example:
        >>> from armtwist import attacks, rewards, simulate
        >>> in_turn = {"guards": ["warmup"], "horizon": 12, "trace": True, "trials": 1, "engine": "python"}
        >>> attack = attacks.Plan(down="1:1..:0.5", up="target:7..@0.25")
        >>> trace = simulate(rewards.Bernoulli([1, 0]), "ucb", attack, budget=4, **in_turn).trace
        >>> print(trace.reward_seen[trace.arm == 0], trace.reward_seen[trace.arm == 1])
        [0. 1. 0. 1. 0. 1.] [0. 0. 0. 1. 0. 0.]
    """

    name = "plan"
    rule = "each order moves one arm's rewards as far as a level, or adds fakes to it, with a share of the limit"
    shortcuts = ("batch",)
    _forges = True

    down: Orders | None = None
    up: Orders | None = None
    blame: Orders | None = None
    praise: Orders | None = None
    rare: Probability = 1.0

    def setup(self) -> None:
        super().setup()
        arms, lots = by_rank(self.means, self.promoted), sorted(self._orders(FAKES), key=lambda pair: pair[1].window[0])
        self.lot_round = np.array([order.window.first for _, order in lots], np.int64)
        self.lot_arm = np.array([arms[order.rank] for _, order in lots], np.int64)
        self.lot_reward = np.array([self.fall_to if kind == "blame" else self.rise_to for kind, _ in lots], float)
        # Rounding the running total, and not each lot, loses no fake.
        totals = np.floor(np.cumsum([0, *(order.window.quota for _, order in lots)]) * self.limits.fakes + 0.5)
        self.lot_size, self.lots_sent = np.diff(np.minimum(totals, self.limits.fakes)).astype(np.int64), 0
        self.watches = self._watches()
        #: The rounds at the start and at the end of a batch that have a plan of their own.
        self.edge = min(max(self.batch // 64, _FEWEST_ROUNDS), _MOST_ROUNDS, self.batch // PLANS_PER_BATCH)
        #: Each arm's share of the pulls and the rounds that it rests on.
        self.pace, self.measured = np.zeros(self.n_arms), 1

    def plan(self, t: int) -> int:
        self.turn_to(t)
        if self.watches:
            self.measure_pace(t)
        last = min(self.changes_at - 1, self.send_lots(t))
        if self.watches:
            last = min(last, self.last_of_part(t))
        for arm in range(self.n_arms):
            self.follow(arm, self.worth_paying(arm, t, last - t + 1) if self.watches else inf)
        return last

    def send_lots(self, t: int) -> int:
        """Send the fakes that are due. Return the last round before the next are."""
        while self.lots_sent < len(self.lot_round):
            lot = self.lots_sent
            if self.lot_round[lot] > t:
                return self.lot_round[lot] - 1
            self.add_fakes(self.lot_arm[lot], self.lot_reward[lot], self.lot_size[lot])
            self.counted[self.lot_arm[lot]] += self.lot_size[lot]  # Fakes are no pulls.
            self.lots_sent += 1
        return MAX_ROUNDS

    def measure_pace(self, t: int) -> None:
        rounds = t - self.planned_at
        for arm in range(self.n_arms):
            if self.planned_at > 0:
                share = (self.seen.count[arm] - self.counted[arm]) / rounds
                self.pace[arm] += (share - self.pace[arm]) * min(rounds / _FEWEST_ROUNDS, 1.0)
            self.counted[arm] = self.seen.count[arm]
        self.planned_at, self.measured = t, max(rounds, _FEWEST_ROUNDS)

    def last_of_part(self, t: int) -> int:
        """A batch has a short first part that shows its allocation, two halves, and a short last part for errors."""
        if self.edge == 0:
            return t
        done = (t - 1) % self.batch
        for end in (self.edge, self.batch // 2, self.batch - self.edge):
            if done < end:
                return t + end - done - 1
        return t + self.batch - done - 1

    def worth_paying(self, arm: int, t: int, rounds: int) -> float:
        """The most to spend on the arm in so many rounds from t on."""
        window, most = self.window[arm], inf
        if window == NO_WINDOW or self.pace[arm] > self.rare + _STRAY_PULLS / self.measured:
            return 0.0
        if self.rare < 1:  # The allocation may have changed since the pace was measured.
            most = np.ceil(self.rare * rounds + _STRAY_PULLS) * (self.rise_to_value - self.fall_to_value)
        level = self.level[window]
        if isnan(level):
            return most
        # It pays early for the rest of the batch, since too few rewards may be left to catch up with later.
        done = (t - 1) % self.batch
        pulls = rounds if rounds == 1 or done == 0 else self.pace[arm] * (self.batch - done)
        # In a single round only a reward that can be changed matters, and on 0/1 arms that is known.
        reward = 1.0 * self.lowers[window] if self.binary and rounds == 1 else self.means[arm]
        excess = self.seen.total(arm) + pulls * reward - (self.seen.count[arm] + pulls) * level
        return min(self.whole((excess if self.lowers[window] else -excess) - 1e-9 * self.sigma), most)

    def _orders(self, kinds: Sequence[str] = KINDS) -> list[tuple[str, Order]]:
        """Each order of these kinds, with the name of its parameter."""
        given = [(kind, order) for kind in KINDS for order in orders_in(getattr(self, kind))]
        return [(kind, order) for kind, order in given or [("down", Order(1, Window(1)))] if kind in kinds]

    def _entries(self) -> list[Entry]:
        arms = by_rank(self.means, self.promoted)
        return [
            Entry(np.arange(self.n_arms) == arms[rank], kind == "down", window, nan if level is None else level)
            for kind, (rank, window, level) in self._orders(CHANGES)
        ]

    def _watches(self) -> bool:
        """Whether what it does depends on the pulls and rewards so far, beyond what it has spent."""
        return self.rare < 1 or any(order.level is not None for _, order in self._orders())

    def _shape(self, setting: AttackSetting) -> Shape:
        return Shape(plans_per_batch=PLANS_PER_BATCH if self._watches() else 1)

    def _automatic(self, setting: Setting) -> dict[str, Any]:
        return {**super()._automatic(setting), **dict.fromkeys(KINDS)}

    def _check(self) -> None:
        """It declares what follows from its orders."""
        for kind, order in self._orders(FAKES):
            if order.level is not None or order.window.last < MAX_ROUNDS:
                raise BadInput(f"{kind}={order} sends its fakes at once, so it has no last round and no level.")
        vars(self).update(_forges=bool(self._orders(FAKES)), needs_fakes=not self._orders(CHANGES))

    def _check_fit(self, setting: AttackSetting) -> None:
        super()._check_fit(setting)
        for kind, order in self._orders():
            if order.rank >= setting.n_arms:
                raise BadInput(f"{kind}={order} names a rank, but the ranks end at {setting.n_arms - 1:,} here.")
