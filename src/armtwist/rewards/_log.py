"""Rewards resampled from a log."""

from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np

from .. import _logs
from .._base.arrays import Floats, Ints
from .._logs.log import clean_name
from .._logs.statistics import reward_range
from .._machine.random import Key
from .._options import accepts
from .._options.log import LogOptions
from .._options.where import parse_where
from .._rules import History
from ._discrete import DiscreteSampler
from ._gaussian import GaussianSampler
from ._source import Rewards, Sampler


class Log(Rewards):
    """Each arm pays its logged rewards, drawn with replacement. Summaries become Gaussian arms.

    `source` is a local file, a folder, a list of those, or a pandas or Polars frame. Name the columns of
    one shape: `arm` and `reward` for a row per event; `arm`, `count` and `successes` or `rate` for counts;
    `arm`, `count`, `mean` and `sd` for summaries; or set `wide` for a column per arm. A column that has its
    option's own name needs no option. `where` is a condition such as "day>=3", a list of them, or a dict
    of the values that columns must have. With `lower_is_better`, a 0/1 outcome r pays 1 - r, and any other -r.
    With `features` or `label`, each round draws a whole row, and a policy sees its features before it picks.
    """

    @accepts(LogOptions)
    def __init__(self, source: Any, **options: Any) -> None:
        reading = LogOptions(**{name: value for name, value in options.items() if value is not None})
        if reading.has_contexts:
            from ._contextual_log import ContextualLog

            self.__class__ = ContextualLog
        self._read(source, reading)

    @classmethod
    def _of(cls, logged: _logs.Log, source: Any, options: LogOptions) -> "Log":
        """From a log that has been read already."""
        log = object.__new__(cls)
        log._take(logged, source, options)
        return log

    def __getstate__(self) -> dict[str, Any]:
        """A worker needs the rewards, and not the data frame that they came from."""
        return {name: value for name, value in vars(self).items() if name != "_origin"}

    def __repr__(self) -> str:
        return f"<Log of {self.counts.sum():,} rewards on {len(self.arms):,} arms>"

    @property
    def counts(self) -> Ints:
        """How many rewards the log has for each arm."""
        return self._data.counts

    @cached_property
    def range(self) -> tuple[float, float]:
        low, high = reward_range(self._data) or super().range
        return float(low), float(high)

    @property
    def scale(self) -> float:
        return float(self._data.sds.max()) if self._outcomes is None else super().scale

    @cached_property
    def is_binary(self) -> bool:
        return self._data.is_binary

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._data.warnings

    def inspect(self, target: str | None = None) -> dict[str, Any]:
        """What `armtwist inspect --json` prints: the arms, and whether the best can be told from the target."""
        index = None if target is None else self._index_of(target)
        lower = self._lower_is_better
        return _logs.describe(self._logged, _logs.weigh(self._logged, index, lower), lower)

    @property
    def _lower_is_better(self) -> bool:
        return bool(self._options.get("lower_is_better"))

    @property
    def _unit(self) -> str | None:
        """The name of the column of rewards."""
        return self._data.unit

    def _clearly_worse(self) -> list[int]:
        """The arms that the log has enough data to tell from the best."""
        return _logs.clearly_worse(self._data)

    def _as_rewards(self, bounds: tuple[float, ...]) -> tuple[float, ...]:
        if not self._lower_is_better:
            return bounds
        return tuple(self._logged.is_binary - end for end in reversed(bounds))

    @cached_property
    def _default_target(self) -> int:
        return _logs.lowest_arm(self._data)

    @property
    def _deviations(self) -> Floats | None:
        return self._data.sds if self._outcomes is None else None

    @property
    def _outcomes(self) -> Any:
        return self._data.histograms

    @cached_property
    def _history(self) -> History:
        data = self._data
        if data.histograms is not None:
            return History._of(data.histograms)
        return History(data.counts, data.counts * data.means, data.sds**2 * (1 - 1 / data.counts))

    @cached_property
    def _digest(self) -> str:
        """The same for logs that hold the same rewards."""
        data = self._data
        arrays = [data.counts, data.means, data.sds, *(part for pair in data.histograms or () for part in pair)]
        return sha256(b"".join([repr(data.names).encode(), *(array.tobytes() for array in arrays)])).hexdigest()

    def _plausible(self, random: np.random.Generator) -> "Log":
        """Arms that could as well have given this log: a draw from the posterior of their rewards."""
        data = self._data
        if data.histograms is None:
            drawn = replace(data, means=random.normal(data.means, data.sds / np.sqrt(data.counts)))
        else:
            histograms: Any = tuple(self._reweighted(values, counts, random) for values, counts in data.histograms)
            drawn = replace(data, histograms=histograms, means=np.array([v @ w / w.sum() for v, w in histograms]))
        log = object.__new__(Log)
        log._adopt(drawn)
        log._options, log._logged, log._history = self._options, self._logged, self._history
        return log

    def _reweighted(self, values: Floats, counts: Ints, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Half a reward is added at each end of the range, so that an arm with no click may yet have some."""
        distinct, where = np.unique([*values, *self.range], return_inverse=True)
        return distinct, random.gamma(np.bincount(where, [*counts, 0.5, 0.5]))

    def _index_of(self, target: str) -> int:
        return super()._index_of(clean_name(str(target)))

    def _read(self, source: Any, options: LogOptions) -> None:
        self._take(_logs.read_log(source, **vars(options)), source, options)

    @property
    def _holds_unread_features(self) -> bool:
        return self._logged.brings_features and not self.features

    @cached_property
    def _with_own_features(self) -> "Log":
        """A Vowpal Wabbit log brings features, which are read only for a rule that wants them."""
        options = {**self._options, "features": "*"}
        return Log(options.pop("log"), **options)

    def _take(self, logged: _logs.Log, source: Any, options: LogOptions) -> None:
        """Become the log that was read, in its own units, from this source with these options."""
        self._logged, self._origin = logged, (source, options)
        self._adopt(logged.flipped() if options.lower_is_better else logged)
        paths = _logs.paths_in(source)
        given = {name: value for name, value in vars(options).items() if value != LogOptions.defaults()[name]}
        if conditions := parse_where(given.pop("where", None)):
            given["where"] = list(map(str, conditions))
        for name in given.keys() & {"features", "categorical"}:
            given[name] = list(given[name]) if "," in "".join(given[name]) else ",".join(given[name])
        self._options = {"log": paths if len(paths) > 1 else paths[0] if paths else "a data frame", **given}

    def _adopt(self, data: _logs.Log) -> None:
        self._data = data
        self.arms = data.names
        self.means = tuple(data.means.tolist())

    def _sampler(self, key: Key) -> Sampler:
        if self._outcomes is None:
            return GaussianSampler(self.means, self._data.sds, key)
        return DiscreteSampler(self._outcomes, key)

    def _spec(self) -> dict[str, Any]:
        return self._options
