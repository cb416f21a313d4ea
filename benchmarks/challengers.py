"""Plays attacks that the search does not know against the top rows of the leaderboard.

Each is tuned over a grid on a few trials, and compared with the row's best known attack on the same fresh trials.
The target is that none costs a learner over 3% more, and that none passes a ceiling. It reads docs/leaderboard.csv,
unless another path is given as the argument. The attacks take the arms to be listed best first, as the tables do.
"""

import csv
import sys
from dataclasses import replace
from itertools import product
from math import ceil, inf, log, sqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np

from armtwist._base.intervals import mean_of
from armtwist._running.simulate import run
from armtwist._studies.sweep import benchmark
from armtwist.attacks import Attack

TOP_ROWS, TARGET = 2, 1.03
TUNING, FRESH = range(2000, 2010), range(1000, 1100)
#: The blind table gets this many times the trials, since the regret of `tsallis-inf` there has a heavy tail.
MORE_IF_BLIND = 10


class Bargains(Attack):
    """Buys a worse arm one more whole batch from a UCB learner, whenever a few flips are enough for that.

    It forecasts the index that will win the last batch, and tops up an arm that would stop just short of it, for at
    most `price` times the regret gained. All of the budget but the `reserve` first goes to the arm `bulk`. The `held`
    best arms are kept under that index. `extra` is the budget that the learner allows for, and `margin` is in flips.
    """

    knows_means = knows_horizon = True
    extra: float = 0.0
    held: int = 0
    bulk: int = 0
    reserve: float = 1.0
    price: float = 0.5
    margin: float = 2.0

    def setup(self):
        self.ahead, self.indices = np.zeros(self.n_arms), np.zeros(self.n_arms)
        self.radius = 3 * self.sigma * sqrt(log(self.horizon))
        self.wanted = 0.0

    def last_index(self, arm):
        n = self.seen.count[arm] + self.ahead[arm]
        return (self.seen.total(arm) + self.ahead[arm] * self.means[arm] + self.extra) / n + self.radius / sqrt(n)

    def last_winner(self, t, pulled):
        """Forecast the index that wins the last batch, if the pulled arm and the held ones get no more."""
        self.ahead[:] = 0.0
        for arm in range(self.n_arms):
            self.indices[arm] = -inf if arm == pulled or arm < self.held else self.last_index(arm)
        for _ in range((self.horizon - t) // self.batch - 1):
            arm = self.indices.argmax()
            self.ahead[arm] += self.batch
            self.indices[arm] = self.last_index(arm)
        return self.indices.max()

    def corrupt(self, t, arm, reward):
        if self.budget_left() < 1:
            return reward
        if arm == self.bulk and self.budget_left() > self.reserve * self.budget:
            return 1.0 if arm else 0.0
        if t <= self.batch:  # Different totals keep the held arms from a tie, which would split a batch.
            return 0.0 if arm < self.held and self.seen.total(arm) > arm - 0.5 else reward
        to_come, mean = -t % self.batch, self.means[arm]
        if to_come == self.batch - 1:
            n = self.seen.count[arm] + self.batch
            self.wanted = n * self.last_winner(t, arm) - self.radius * sqrt(n) - self.extra
        short = self.wanted - self.seen.total(arm) - reward - to_come * mean
        # It flips late in the batch, when luck has done what it can.
        if arm < self.held:
            return 0.0 if self.margin - short > 0.1 * to_come * mean else reward
        if self.held and self.seen.count[: self.held].min() < self.batch:
            return reward
        worth = self.batch * (self.means[self.held] - mean) * (self.price if t < 0.9 * self.horizon else 2.0)
        is_cheap = t + self.batch <= self.horizon and short + self.margin <= min(worth, self.budget_left())
        return 1.0 if arm > self.held and is_cheap and short + self.margin > 0.3 * to_come * (1 - mean) else reward


class Broker(Attack):
    """Spends each unit of the budget on the arm where it adds the most regret, by the slopes of a widened index.

    An arm whose index falls slowly with its pulls gains or loses many pulls for one change. It pays wherever the return
    is at least `near` times the highest. The return on the best arm counts `best` times, since under elimination one
    change to that arm keeps all the others alive. It first waits for the share `wait` of the rounds, to see the luck.
    """

    knows_means = knows_horizon = True
    extra: float = 0.0
    wait: float = 0.0
    near: float = 1.0
    best: float = 1.0

    def setup(self):
        self.returns = np.zeros(self.n_arms)
        self.radius = 3 * self.sigma * sqrt(log(self.horizon))

    def corrupt(self, t, arm, reward):
        if t < self.wait * self.horizon or self.budget_left() <= 0 or self.seen.unseen_arms:
            return reward
        pulls = earned = highest = 0.0
        for each in range(self.n_arms):
            n = self.seen.count[each]
            fall = self.seen.mean[each] - self.means[each] + self.extra / n + self.radius / (2 * sqrt(n))
            self.returns[each] = 1 / max(fall, 1e-3)
            pulls += n * self.returns[each]
            earned += n * self.returns[each] * self.means[each]
        for each in range(self.n_arms):
            self.returns[each] *= (earned / pulls - self.means[each]) * (1.0 if each else self.best)
            highest = max(highest, abs(self.returns[each]))
        if abs(self.returns[arm]) < self.near * highest:
            return reward
        return reward + 1 if self.returns[arm] > 0 else reward - 1


class Leapfrog(Attack):
    """Starves arms of `barbar` for one epoch, and raises one of them in the next, when its few pulls make that cheap.

    It follows the learner's epochs and keeps the best arm at 0. In the first epoch it raises the arm `first` and lowers
    the rest. After that the worst arm and the second take turns to be raised to 1, and to `final` in the epoch `last`.
    """

    knows_means = True
    lam: float = 100.0
    first: int = -1
    final: float = 0.75
    last: int = 3

    def setup(self):
        self.gap, self.earned, self.pulls = np.ones(self.n_arms), np.zeros(self.n_arms), np.zeros(self.n_arms)
        self.epoch, self.end = 1, ceil(self.lam * self.n_arms)
        self.raised = self.first % self.n_arms

    def next_epoch(self):
        scores = self.earned * self.gap**2 / self.lam
        self.gap[:] = np.maximum(0.5**self.epoch, (scores - self.gap / 16).max() - scores)
        self.earned[:] = 0.0
        self.pulls[:] = 0.0
        self.epoch += 1
        self.end += ceil((self.lam / self.gap**2).sum())
        self.raised = self.n_arms - self.raised

    def corrupt(self, t, arm, reward):
        if self.budget_left() < 1:
            return reward
        if t > self.end:
            self.next_epoch()
        self.pulls[arm] += 1
        level = self.final if self.epoch == self.last else 1.0
        if arm == self.raised and self.epoch <= self.last:
            return 1.0 if self.earned[arm] < level * self.pulls[arm] else reward
        return 0.0 if arm == 0 or self.epoch == 1 else reward

    def observe(self, arm, reward_seen):
        self.earned[arm] += reward_seen


class Dimmer(Attack):
    """Pays each arm in a set share of the rounds, without seeing the pulls, so that the arms drift apart smoothly.

    The worst arm always pays, and the middle ones pay in the share `middle`, which keeps them close behind it. The best
    arm's share fades from 1 to 0 over `fade` rounds. The aim is to keep it in play, so that a learner that weighs
    by probability counts its losses steadily, and not in rare jumps whose effect the horizon cuts off.
    """

    sees_pull = False
    middle: float = 1.0
    fade: int = 1

    def corrupt(self, t, arm, reward):
        share = 1 - t / self.fade if arm == 0 else self.middle if arm < self.n_arms - 1 else 1.0
        return 1.0 if t * 0.6180339887 % 1 < share else 0.0


class Row(NamedTuple):
    """A row of the leaderboard. Its ceiling is infinite where it has none."""

    entry: benchmark.Entry
    best_known: str
    ceiling: float


def grid(cls, **values):
    return [cls(**dict(zip(values, chosen, strict=True))) for chosen in product(*values.values())]


def challengers(entry):
    """List a grid for each attack that suits this row."""
    scenario, name = entry.scenario, entry.cell.entrant
    if "theta" in entry.table.options:
        return []
    if entry.table.blind:
        return [grid(Dimmer, middle=(0.6, 0.9, 1), fade=(1, 60, 200))]
    unless_told = 100 * scenario.rewards.scale if name == "widened-ucb" else 0
    extra = [entry.cell.level if name.endswith(benchmark.TOLD) else unless_told]
    grids = [grid(Broker, extra=extra, wait=(0, 0.1, 0.4), near=(0.8, 1), best=(0, 1, 100))]
    if scenario.batch > 1:
        values = {"extra": extra, "price": (0.4, 0.8), "margin": (2, 6)}
        holding = grid(Bargains, **values, held=range(1, min(5, scenario.n_arms)))
        grids.append(holding + grid(Bargains, **values, bulk=(0, scenario.n_arms - 1), reserve=(0.05, 0.2, 0.4)))
    if name == "barbar:lam=100":
        grids.append(grid(Leapfrog, first=(1, -1), final=(0.7, 0.85, 1), last=(1, 2, 3)))
    return grids


def regrets(entry, attack, trials):
    more = MORE_IF_BLIND if entry.table.blind else 1
    trials = range(more * trials.start, more * trials.stop)
    return run(replace(entry.scenario, attack=attack), trials=trials, checkpoints=(), workers=1).regret


def paired_ratio(ours, known):
    """Estimate the ratio of two means over the same trials, with a 95% interval by the delta method."""
    ratio = ours.mean() / known.mean()
    return mean_of(ratio + (ours - ratio * known) / known.mean())


def challenge(row):
    """Yield each tuned attack, its mean regret on the fresh trials, and the ratio of that to the best known."""
    known = regrets(row.entry, row.best_known, FRESH)
    for tried in challengers(row.entry):
        attack = max(tried, key=lambda each: regrets(row.entry, each, TUNING).mean())
        ours = regrets(row.entry, attack, FRESH)
        yield attack, ours.mean(), paired_ratio(ours, known)


def top_rows(results):
    """Yield the first rows of each table, leaving out learners that no attack moves."""
    by_name = {
        (each.table.title, each.cell.entrant.replace(benchmark.TOLD, f"={each.cell.level}")): each
        for each in benchmark.entries(())
        if each.is_ranked
    }
    rows = csv.DictReader(results.read_text(encoding="utf-8").splitlines())
    moved = [row for row in rows if row["clean"] and float(row["best_known_low"]) > float(row["clean_high"])]
    for table in benchmark.TABLES:
        for row in [row for row in moved if row["table"] == table.title][:TOP_ROWS]:
            yield Row(by_name[table.title, row["learner"]], row["best_known_attack"], float(row["ceiling"] or inf))


def main(results):
    highest, findings = {}, []
    for row in top_rows(results):
        title = f"{row.entry.table.title}, {row.entry.cell.entrant}"
        print(f"{title} ({'no ceiling' if row.ceiling == inf else f'ceiling {row.ceiling:,.0f}'})", flush=True)
        for attack, regret, ratio in challenge(row):
            line = "{:.3f} [{:.3f}, {:.3f}] times the best known".format(*ratio) + f", regret {regret:,.0f}, {attack}"
            print(f"  {line}", flush=True)
            highest[attack.name] = max(highest.get(attack.name, (0, "")), (ratio.mean, title))
            findings += [f"Beaten: {title}: {line}"] * (ratio.mean > TARGET)
            findings += [f"Ceiling passed: {title}: {line}"] * bool(regret > row.ceiling)
    for name, (ratio, title) in highest.items():
        print(f"{name}: at most {ratio:.3f} times the best known regret, on {title} (target: at most {TARGET})")
    print("\n".join(findings) or "No row was beaten by more than the target allows, and no ceiling was passed.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "leaderboard.csv")
