"""Sums every user's rows on each arm, in one pass and in 8 bytes for a row of clicks, or 20 for a row of amounts.

Each row becomes one number, whose bits are a hash of its user, its arm, a hash of its time and id, and its reward on
a coarse scale. Sorting those brings a user's rows together, and copies of a row next to each other.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats, Ints
from .reading import Reading, hashed_user_sql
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
        self._arms, self._centres, self._high_pays = len(log.names), log.means, scale.sign > 0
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
        #: By arm, for the entries that have several rows or a frequent user: their rows, and sums of rewards less the
        #: arm's mean. Those are of the rows and their squares, the entries' means and their squares, and of the squares
        #: of the entries' sums.
        self.moments = np.zeros((6, self._arms))
        parts = [self._count(*part) for part in self._sorted(reading, scale, without_copies)]
        #: Only those that can stand out: of a frequent user, or with two or more high rewards.
        self.entries = Entries(*map(np.concatenate, zip([np.zeros(0, int)] * 6, *parts, strict=True)))
        self.users, self.rows = int(self.users_by_rows.sum()), self.levels.sum(axis=1)
        self.entries_by_rows[:, 1] += self.rows - self.moments[0].astype(np.int64)
        #: Each level's share of the rows.
        self.shares = self.levels.sum(axis=0) / max(self.rows.sum(), 1)

    def _sorted(self, reading: Reading, scale: Scale, without_copies: bool) -> Iterator[tuple[Ints, Floats | None]]:
        """The sorted numbers and, unless they are 0 or 1, their rewards, a few whole users at a time."""
        assert reading.user_column is not None
        is_binary, user_mask = reading.log.is_binary, 2**64 - 2**_OTHER_BITS
        event = [f"c{column}" for option in ("time", "id") if (column := reading.column_for(option)) is not None]
        if not without_copies and reading.column_for("id") not in (None, reading.user_column):
            event = []  # The ids have already shown whether there are copies.
        hashes = (
            f"({hashed_user_sql(reading.table, reading.user_column)} & {user_mask}::UBIGINT) "
            f"| (hash({', '.join(event) or 0}) & {2**self._shift - LEVELS}::UBIGINT) AS hashes"
        )
        level = f"ceil({scale.sql('mean')} / '{scale.span!r}'::DOUBLE * {LEVELS - 1})::UBIGINT"
        level = f"(mean = {int(scale.sign > 0)})::UBIGINT * {LEVELS - 1}::UBIGINT" if is_binary else level
        records = f"SELECT *, {reading.arm_number('arm')} AS place FROM {reading.records(reading.table.rows, hashes)}"
        key = f"hashes | (place::UBIGINT * {2**self._shift}::UBIGINT) | ({level}) AS key"
        # Half the bytes are enough for a reward, once it is centred and scaled.
        centre, unit = float(self._centres.mean()), float(max(reading.log.sds.max(), np.ptp(self._centres))) or 1.0
        reward = f", ((mean - '{centre!r}'::DOUBLE) / '{unit!r}'::DOUBLE)::FLOAT AS reward" * (not is_binary)
        found = reading.table.arrays(
            f"SELECT {key}{reward} FROM ({records}) "
            f"WHERE place NOTNULL AND xor(hashes, hash(NULL)) >= {2**_OTHER_BITS}::UBIGINT"
        )
        keys = found["key"].view(np.int64)
        order = None if is_binary else keys.argsort()
        keys.sort()
        for first, stop in pairwise(np.unique([*np.searchsorted(keys, keys[::_CHUNK] & -(2**_OTHER_BITS)), len(keys)])):
            kept = first + _firsts(keys[first:stop]) if without_copies else slice(first, stop)
            yield keys[kept], None if order is None else found["reward"][order[kept]].astype(float) * unit + centre

    def _count(self, keys: Ints, rewards: Floats | None) -> Entries:
        """Add some whole users to the sums."""
        pairs, arm_mask = keys >> self._shift, 2 ** (_OTHER_BITS - self._shift) - 1
        _tally(self.levels, pairs & arm_mask, keys & LEVELS - 1)
        user_firsts = _firsts(keys >> _OTHER_BITS)
        user_rows = np.diff(user_firsts, append=len(keys))
        self.users_by_rows += np.bincount(np.minimum(user_rows, _MOST_ROWS), None, _MOST_ROWS + 1)
        self.crossed += int(np.count_nonzero(pairs[user_firsts] != pairs[user_firsts + user_rows - 1]))
        # Most rows are their user's only one on an arm, and the sums above say all about those.
        again = np.pad(pairs[1:] == pairs[:-1], 1)
        is_kept = again[1:] | again[:-1]
        if user_rows.max() >= FREQUENT:
            is_kept |= np.repeat(user_rows >= FREQUENT, user_rows)
        kept = np.flatnonzero(is_kept)
        keys, pairs = keys[kept], pairs[kept]
        firsts, level, arms = _firsts(pairs), keys & LEVELS - 1, pairs & arm_mask
        arm, rows = arms[firsts], np.diff(firsts, append=len(keys))
        _tally(self.entries_by_rows, arm, np.minimum(rows, self.entries_by_rows.shape[1] - 1))
        deviations = ((level > 0) == self._high_pays if rewards is None else rewards[kept]) - self._centres[arms]
        total, high, sums = (np.add.reduceat(each, firsts) for each in (level, 1 * (level >= self.high), deviations))
        means = sums / rows
        terms = ((arm, rows), (arm, sums), (arms, deviations**2), (arm, means), (arm, means**2), (arm, sums**2))
        self.moments += [np.bincount(whose, each, self._arms) for whose, each in terms]
        alike = np.flatnonzero((keys[1:] ^ keys[:-1]).view(np.uint64) < LEVELS)
        self.neighbours += np.bincount(np.where(level[alike] == level[alike + 1], level[alike] > 0, 2), None, 3)
        owners = np.searchsorted(user_firsts, kept[firsts], "right") - 1
        entries = Entries(_users(keys[firsts]), arm, rows, total, high, user_rows[owners])
        return entries.picked((entries.user_rows >= FREQUENT) | (high >= 2))


def _tally(table: Ints, rows: Ints, columns: Ints) -> None:
    table += np.bincount(rows * table.shape[1] + columns, None, table.size).reshape(table.shape)


def _users(keys: Ints) -> Ints:
    return keys >> _OTHER_BITS & 2**USER_BITS - 1


def _firsts(values: Ints) -> Ints:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
