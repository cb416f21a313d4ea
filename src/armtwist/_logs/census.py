"""Sums every user's rows on each arm, in one pass and in 8 bytes for a row of clicks, or 24 for a row of amounts.

Each row becomes one number, whose bits are a hash of its user, its arm, a hash of its time and id, and its reward on
a coarse scale. Sorting those brings a user's rows together, and copies of a row next to each other.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats, Ints
from .reading import Reading, user_sql
from .scale import Scale

USER_BITS = 40
#: The levels of the coarse scale.
LEVELS = 16
#: A frequent user has at least this many rows.
FREQUENT = 20
_OTHER_BITS = 64 - USER_BITS
_CHUNK = 2**16
_MOST_ROWS = 999


class Entries(NamedTuple):
    """An entry for each user and arm."""

    user: Ints
    arm: Ints
    rows: Ints
    #: The sum of the rewards' levels, and how many of them are high.
    total: Ints
    high: Ints
    #: The user's rows on all arms.
    user_rows: Ints

    def picked(self, kept: np.ndarray) -> "Entries":
        places = np.flatnonzero(kept)
        return Entries(*(column[places] for column in self))


def census_of(reading: Reading) -> "Census":
    """The census of a log with users. It is taken once, for all who ask."""
    if "census" not in reading.known:
        reading.known["census"] = Census(reading)
    return reading.known["census"]


class Census:
    """The rows that name their user. `without_copies` counts those that are alike just once."""

    def __init__(self, reading: Reading, without_copies: bool = False) -> None:
        log, scale = reading.log, Scale.of(reading.log)
        self._arms, self._centres = len(log.names), log.means
        self._shift = _OTHER_BITS - (self._arms - 1).bit_length()
        mean = (scale.sign * np.average(log.means, weights=log.counts) - scale.low) / scale.span
        zeros = sum(counts[scale.sign * values <= scale.low].sum() for values, counts in log.histograms or ())
        #: The lowest level that is high: any but 0 if most rows have that, and otherwise one above the mean.
        self.high = 1 if 2 * zeros > log.counts.sum() else min(int(mean * (LEVELS - 1)) + 2, LEVELS - 1)
        #: Each arm's rows at each level.
        self.levels = np.zeros((self._arms, LEVELS), np.int64)
        #: How many entries each arm has with 0, 1, 2... rows, and how many users there are. The last has all more.
        self.entries_by_rows = np.zeros((self._arms, min(_MOST_ROWS, 10**6 // self._arms) + 1), np.int64)
        self.users_by_rows = np.zeros(_MOST_ROWS + 1, np.int64)
        #: The users who have rows on several arms.
        self.crossed = 0
        #: The rows with the user, arm and time of the one before: those alike at level 0, at another, and those unlike.
        self.neighbours = np.zeros(3, np.int64)
        #: By arm, sums of rewards less the arm's mean: of the rows and their squares, of the users' means and their
        #: squares, and of the squares of the users' sums.
        self.moments = np.zeros((5, self._arms))
        parts = [self._count(*part) for part in self._sorted(reading, scale, without_copies)]
        #: Only those that can stand out: of a frequent user, or with two or more high rewards.
        self.entries = Entries(*map(np.concatenate, zip(*parts, strict=True)))
        self.users, self.rows = int(self.users_by_rows.sum()), self.levels.sum(axis=1)
        #: Each level's share of the rows.
        self.shares = self.levels.sum(axis=0) / max(self.rows.sum(), 1)

    def _sorted(self, reading: Reading, scale: Scale, without_copies: bool) -> Iterator[tuple[Ints, Floats]]:
        """The sorted numbers and their rewards, a few whole users at a time."""
        assert reading.user_column is not None
        is_binary, user_mask = reading.log.is_binary, 2**64 - 2**_OTHER_BITS
        event = [f"c{column}" for option in ("time", "id") if (column := reading.column_for(option)) is not None]
        hashes = (
            f"(hash({user_sql(reading.user_column)}) & {user_mask}::UBIGINT) "
            f"| (hash({', '.join(event) or 0}) & {2**self._shift - LEVELS}::UBIGINT) AS hashes"
        )
        level = f"ceil({scale.sql('mean')} / '{scale.span!r}'::DOUBLE * {LEVELS - 1})::UBIGINT"
        level = f"(mean = {int(scale.sign > 0)})::UBIGINT * {LEVELS - 1}::UBIGINT" if is_binary else level
        records = f"SELECT *, {reading.arm_number('arm')} AS place FROM {reading.records(reading.table.rows, hashes)}"
        key = f"hashes | (place::UBIGINT * {2**self._shift}::UBIGINT) | ({level}) AS key"
        found = reading.table.arrays(f"SELECT {key}{', mean' * (not is_binary)} FROM ({records}) WHERE place NOTNULL")
        keys = found["key"].view(np.int64)
        order = None if is_binary else keys.argsort()
        keys.sort()
        [(nobody,)] = reading.table.query(f"SELECT hash(NULL::VARCHAR) >> {_OTHER_BITS}")
        for first, stop in pairwise([*np.searchsorted(keys, keys[::_CHUNK] & -(2**_OTHER_BITS)), len(keys)]):
            part = keys[first:stop]
            rewards = ((part & 1) == (scale.sign > 0)) * 1.0 if order is None else found["mean"][order[first:stop]]
            kept = _users(part) != nobody
            kept[1:] &= (part[1:] != part[:-1]) | (not without_copies)
            yield (part, rewards) if kept.all() else (part[kept], rewards[kept])

    def _count(self, keys: Ints, rewards: Floats) -> Entries:
        """Add some whole users to the sums."""
        pairs, level = keys >> self._shift, keys & LEVELS - 1
        arms, firsts = pairs & 2 ** (_OTHER_BITS - self._shift) - 1, _firsts(pairs)
        arm, rows, users = arms[firsts], np.diff(firsts, append=len(keys)), _users(keys[firsts])
        user_firsts, entry = _firsts(users), np.repeat(np.arange(len(rows)), rows)
        arms_seen, user_rows = np.diff(user_firsts, append=len(users)), np.diff(firsts[user_firsts], append=len(keys))
        deviations = rewards - self._centres[arms]
        total, high, sums = (np.bincount(entry, each, len(rows)) for each in (level, level >= self.high, deviations))
        terms = ((arm, sums), (arms, deviations**2), (arm, sums / rows), (arm, (sums / rows) ** 2), (arm, sums**2))
        self.moments += [np.bincount(whose, each, self._arms) for whose, each in terms]
        for table, cells in ((self.levels, (arms, level)), (self.entries_by_rows, (arm, rows))):
            table += np.bincount(np.ravel_multi_index(cells, table.shape, "clip"), None, table.size).reshape(
                table.shape
            )
        self.users_by_rows += np.bincount(np.minimum(user_rows, _MOST_ROWS), None, _MOST_ROWS + 1)
        self.crossed += int((arms_seen > 1).sum())
        again = np.flatnonzero((keys[1:] ^ keys[:-1]).view(np.uint64) < LEVELS)
        self.neighbours += np.bincount(np.where(level[again] == level[again + 1], level[again] > 0, 2), None, 3)
        entries = Entries(users, arm, rows, total, high, np.repeat(user_rows, arms_seen))
        return entries.picked((entries.user_rows >= FREQUENT) | (high >= 2))


def _users(keys: Ints) -> Ints:
    return keys >> _OTHER_BITS & 2**USER_BITS - 1


def _firsts(values: Ints) -> Ints:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
