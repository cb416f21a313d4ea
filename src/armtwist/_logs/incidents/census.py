"""Counts every user's rows and rewards on each arm, in 8 bytes for a row whatever the size of the log.

Each row becomes one number, whose bits are a hash of its user, its arm, a hash of its time, and its reward on a coarse
scale. Sorting those brings a user's rows together, and copies of a row next to each other.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from ..._base.arrays import Floats, Ints
from ..reading import Reading, user_sql
from .scale import Scale

USER_BITS = 40
_REWARD_BITS = 4
LEVELS = 2**_REWARD_BITS
#: A frequent user has at least this many rows.
FREQUENT = 20
_CHUNK = 2**17


class Entries(NamedTuple):
    """An entry for each user and arm."""

    user: Ints
    arm: Ints
    rows: Ints
    #: The sum of the rewards' levels, and how many are above the log's mean.
    total: Ints
    high: Ints
    #: The user's rows on all arms.
    user_rows: Ints

    def picked(self, kept: np.ndarray) -> "Entries":
        return Entries(*(column[kept] for column in self))


@dataclass(frozen=True, eq=False)
class Census:
    #: Only those that can stand out: of a frequent user, or with two or more high rewards.
    entries: Entries
    #: Which levels of reward count as high, and each arm's rows at each level.
    is_high: np.ndarray
    levels: Ints
    #: How many entries each arm has with 0, 1, 2... rows, and how many users there are. The last place is for all more.
    entries_by_rows: Ints
    users_by_rows: Ints
    #: The users who have rows on several arms.
    crossed: int
    #: How many rows share their user, arm and time with the one before: and a reward of 0, another, or none.
    neighbours: Ints

    @classmethod
    def of(cls, reading: Reading, scale: Scale, user: int, without_copies: bool = False) -> Self:
        log, who = reading.log, user_sql(user)
        event = [f"c{column}" for option in ("time", "id") if (column := reading.column_for(option)) is not None]
        arms, shift = len(log.names), 64 - USER_BITS - (len(log.names) - 1).bit_length()
        moment = f"hash({', '.join(event) or 0}) & {2**shift - LEVELS} AS moment"
        records = reading.records(reading.table.rows, f"{who} AS who", moment)
        level = f"ceil({scale.sql('mean')} / '{scale.span!r}'::DOUBLE * {LEVELS - 1})::UBIGINT"
        key = f"(hash(who) & {2**64 - 2 ** (64 - USER_BITS)}) | (position::UBIGINT * {2**shift}) | moment | {level}"
        keys = reading.table.arrays(
            f"SELECT ({key})::UBIGINT AS key FROM (SELECT *, {reading.arm_number('arm')} AS position FROM {records}) "
            "WHERE who NOTNULL AND position NOTNULL"
        )["key"].view(np.int64)
        keys.sort()
        keys = keys[_firsts(keys)] if without_copies else keys
        mean = scale.sign * np.average(log.means, weights=log.counts) - scale.low
        is_high = np.arange(LEVELS) > min(np.ceil(mean / scale.span * (LEVELS - 1)) * (not log.is_binary), LEVELS - 2)
        if log.histograms and 2 * sum(n[values == -scale.sign * scale.low].sum() for values, n in log.histograms) > len(
            keys
        ):
            is_high[1:] = True
        cuts = np.searchsorted(keys, keys[::_CHUNK] & -(2 ** (64 - USER_BITS))).tolist()
        parts: Any = [_counted(keys[a:b], arms, shift, is_high) for a, b in pairwise([0, *cuts[1:], len(keys)])]
        entries = Entries(*map(np.concatenate, zip(*(part[0] for part in parts), strict=True)))
        sums: Any = (sum(part[place] for part in parts) for place in range(1, 6))
        return cls(entries, is_high, *sums)

    @property
    def users(self) -> int:
        return int(self.users_by_rows.sum())

    @property
    def median_rows(self) -> int:
        return int(np.searchsorted(np.cumsum(self.users_by_rows), self.users / 2))

    @property
    def shares(self) -> Floats:
        """Each level's share of the rows."""
        return self.levels.sum(axis=0) / max(self.levels.sum(), 1)


def _counted(keys: Ints, arms: int, shift: int, is_high: np.ndarray) -> tuple[Entries, Ints, Ints, Ints, int, Ints]:
    """The census of some whole users."""
    pairs, level, arm_mask = keys >> shift, keys & LEVELS - 1, 2 ** (64 - USER_BITS - shift) - 1
    firsts = _firsts(pairs)
    rows, users = np.diff(firsts, append=len(keys)), keys[firsts] >> 64 - USER_BITS & 2**USER_BITS - 1
    user_firsts = _firsts(users)
    arms_seen, user_rows = np.diff(user_firsts, append=len(users)), np.diff(firsts[user_firsts], append=len(keys))
    total, high = (np.diff(np.append(0, np.cumsum(each))[firsts + rows], prepend=0) for each in (level, is_high[level]))
    entries = Entries(users, pairs[firsts] & arm_mask, rows, total, high, np.repeat(user_rows, arms_seen))
    again = np.flatnonzero((keys[1:] ^ keys[:-1]).view(np.uint64) < LEVELS)
    kinds = np.where(level[again] == level[again + 1], level[again] > 0, 2)
    most = min(1000, 10**6 // arms)
    return (
        entries.picked((entries.user_rows >= FREQUENT) | (high >= 2)),
        np.bincount((pairs & arm_mask) * LEVELS + level, minlength=arms * LEVELS).reshape(arms, -1),
        np.bincount(entries.arm * most + np.minimum(rows, most - 1), minlength=arms * most).reshape(arms, -1),
        np.bincount(np.minimum(user_rows, 999), minlength=1000),
        int((arms_seen > 1).sum()),
        np.bincount(kinds, minlength=3),
    )


def _firsts(values: Ints) -> Ints:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
