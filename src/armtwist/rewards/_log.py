"""Rewards resampled from a log: by arm, or by whole rows where they have features."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from hashlib import sha256
from typing import Any

import numpy as np

from .. import _logs
from .._base.arrays import Floats, Ints, frozen
from .._base.errors import BadInput, unknown
from .._base.intervals import Estimate
from .._base.wording import number
from .._logs.contexts.encoding import distinct_rows, encode
from .._logs.contexts.features import check_cells
from .._logs.contexts.read import read_logged_rows
from .._logs.contexts.reward_model import FOLDS, Sample, held_out_fit, predicted_means, residuals_around
from .._logs.log import clean_name
from .._logs.statistics import reward_range
from .._machine.random import Key
from .._options import LogOptions, accepts
from .._options.where import parse_where
from .._rules import Context, History
from ._bernoulli import DiscreteSampler
from ._gaussian import GaussianSampler
from ._rows import LoggedRewards, ModelledAmounts, ModelledClicks, RowHistory, Rows
from ._source import Contexts, Rewards, Sampler


class Log(Rewards):
    """Each arm pays its logged rewards, drawn with replacement. Summaries become Gaussian arms.

    `source` is a local file, a folder, a list of those, or a pandas or Polars frame. Name the columns of
    one shape: `arm` and `reward` for a row per event; `arm`, `count` and `successes` or `rate` for counts;
    `arm`, `count` and `total` for amounts; `arm`, `count`, `mean` and `sd` for summaries; or set `wide` for a
    column per arm. A column that has its option's own name needs no option.
    `where` is a condition such as "day>=3", a list of them, or a dict
    of the values that columns must have. With `lower_is_better`, a 0/1 outcome r pays 1 - r, and any other -r.
    Where a dated log's rates have moved, its arms pay today's, and a warm start still holds the whole log.
    With `features` or `label`, each round draws a whole row, and a policy sees its features before it picks.
    """

    #: Whether the means were drawn or given, so that nothing is left to fit.
    _is_derived = False
    #: The lag and the batch that the means allow for.
    _lag: Any = None

    @accepts(LogOptions)
    def __init__(self, source: Any, **options: Any) -> None:
        reading = LogOptions(**{name: value for name, value in options.items() if value is not None})
        if reading.has_contexts:
            self.__class__ = ContextualLog
        self._read(source, reading)

    @classmethod
    def already_read(cls, logged: _logs.Log, source: Any, options: LogOptions) -> "Log":
        """Make the source from a log that has been read already."""
        log = object.__new__(cls)
        log._take(logged, source, options)
        return log

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the data frame that the rewards came from, which a worker does not need."""
        return {name: value for name, value in vars(self).items() if name not in ("_origin", "_by_lag")}

    def __repr__(self) -> str:
        return f"<Log of {self.counts.sum():,} rewards on {len(self.arms):,} arms>"

    @property
    def counts(self) -> Ints:
        """How many rewards the log has for each arm."""
        return self._data.counts

    @cached_property
    def range(self) -> tuple[float, float]:
        low, high = reward_range(self._pooled) or super().range
        return float(low), float(high)

    @property
    def scale(self) -> float:
        return float(self._data.sds.max()) if self._outcomes is None else super().scale

    @cached_property
    def is_binary(self) -> bool:
        return self._pooled.is_binary

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._warnings_of_reading

    @property
    def _warnings_of_reading(self) -> tuple[str, ...]:
        logged, today = self._logged, self._today
        # A change that the fit follows is no contamination.
        settled = logged.doubts_if_pooled if today and today.is_fitted and not today.doubts else ()
        return tuple(each for each in logged.warnings if each not in settled)

    def inspect(self, target: str | None = None) -> dict[str, Any]:
        """What `armtwist inspect --json` prints: the arms, and whether the best can be told from the target."""
        index = None if target is None else self._index_of(target)
        lower, evidence = self.lower_is_better, self._in_own_units(self._evidence)
        today = None if self._today is None or self._today.is_pooled else evidence
        logged = replace(self._logged, warnings=self._warnings_of_reading)
        found = _logs.describe(logged, _logs.compare_arms(evidence, index, lower), lower, today)
        return found | {"notes": [*(self._today.notes if self._today else ()), *found["notes"]]}

    @property
    def lower_is_better(self) -> bool:
        return bool(self._options.get("lower_is_better"))

    @property
    def unit(self) -> str | None:
        """The name of the column of rewards."""
        return self._data.unit

    @property
    def doubts(self) -> tuple[str, ...]:
        """Why `means` may not be what the arms pay today."""
        logged, today = self._logged, self._today
        return (*logged.doubts, *(today.doubts if today and today.is_fitted else logged.doubts_if_pooled))

    def clearly_worse(self) -> list[int]:
        """The arms that the log has enough data to tell from the best."""
        return _logs.clearly_worse(self._evidence)

    @property
    def _largest_deviation(self) -> float:
        return float(self._data.sds.max())

    def _as_rewards(self, bounds: tuple[float, ...]) -> tuple[float, ...]:
        if not self.lower_is_better:
            return bounds
        return tuple(self._logged.is_binary - end for end in reversed(bounds))

    @cached_property
    def _default_target(self) -> int:
        return _logs.lowest_arm(self._evidence)

    @property
    def _deviations(self) -> Floats | None:
        return self._data.sds if self._outcomes is None else None

    @property
    def _outcomes(self) -> Any:
        return self._data.histograms

    @cached_property
    def _history(self) -> History:
        data = self._pooled
        if data.histograms is not None:
            return History.of(data.histograms)
        return History(data.counts, data.counts * data.means, data.sds**2 * (1 - 1 / data.counts))

    @property
    def _timeline(self) -> _logs.Timeline | None:
        """When the rewards came, if the log is dated."""
        return self._pooled.timeline

    @cached_property
    def digest(self) -> str:
        """A hash that is the same for logs that hold the same rewards and pay the same means."""
        data = self._pooled
        arrays = [data.counts, data.means, data.sds, *(part for pair in data.histograms or () for part in pair)]
        arrays += [self._data.means] * (self._data is not data)
        return sha256(b"".join([repr(data.names).encode(), *(array.tobytes() for array in arrays)])).hexdigest()

    def plausible(self, random: np.random.Generator) -> "Log":
        """Draw arms that could as well have given this log, from the posterior of what they pay today."""
        data = self._pooled
        if data.histograms is None:
            drawn = replace(data, means=random.normal(data.means, data.sds / np.sqrt(data.effective_counts)))
        else:
            worths = zip(data.histograms, data.effective_counts / data.counts, strict=True)
            histograms: Any = tuple(
                self._reweighted(values, counts * worth, random) for (values, counts), worth in worths
            )
            drawn = replace(data, histograms=histograms, means=np.array([v @ w / w.sum() for v, w in histograms]))
        if self._today and (self._today.is_fitted or not self._today.is_pooled):
            means = self._today.draw(self._converted(drawn.means), random)
            drawn = _logs.with_means(drawn, self._converted(means))
        return self._paying(drawn)

    def _with_means(self, means: Sequence[float]) -> "Log":
        """The same log, whose arms pay these means."""
        wanted, (low, high) = np.array(means, float), self.range
        if len(wanted) != len(self.arms):
            raise BadInput(f"The log has {len(self.arms):,} arms, so give as many means, and not {len(wanted):,}.")
        for arm in np.flatnonzero(~((low <= wanted) & (wanted <= high))):
            own, ends = self._converted(wanted)[arm], sorted(self._converted(np.array(self.range)))
            raise BadInput(
                f"Arm {self.arms[arm]!r} cannot have a {'rate' if self.is_binary else 'mean'} of {number(own)}, as the "
                f"log's rewards lie between {number(ends[0])} and {number(ends[1])}. Choose a smaller change."
            )
        return self._paying(_logs.with_means(self._data, wanted, self.range))

    def _with_arms(self, names: Sequence[str]) -> "Log":
        """The same log with further arms, of which it holds nothing. Until they get means, they pay as its largest."""
        log = self._paying(_logs.with_new_arms(self._data, names))
        log._pooled, log.arms = _logs.with_new_arms(self._pooled, names), (*self.arms, *names)
        log._history = self._history._with_arms(len(names))
        return log

    def _remembering(self, other: "Log") -> "Log":
        """Arms that pay as these do, with the history of another log of the same arms."""
        log = self._paying(self._data)
        log._history, log._pooled = other._history, other._pooled
        vars(log)["is_binary"] = self.is_binary
        return log

    def _ripened(self, lag: tuple[float, ...], batch: int) -> "Log":
        """The log with today's rates fitted in the knowledge that its last batches' rewards have not all arrived."""
        timeline, shares = self._logged.timeline, tuple(np.trim_zeros(np.array(lag, float), "b").tolist())
        if self._is_derived or not (timeline and self._today):
            return self
        known: dict[Any, Log] = vars(self).setdefault("_by_lag", {self._lag: self})
        if (key := (shares, batch) if len(shares) > 1 else None) not in known:
            log = self._twin()
            log._fit_today(timeline.arrived(shares, batch) if key else None)
            vars(log).update(_lag=key, _by_lag=known)
            known[key] = log
        return known[key]

    def _twin(self) -> "Log":
        """A log with this one's rows, options and history, which has yet to be told what it pays."""
        log = object.__new__(Log)
        shared = vars(self).keys() & {"_logged", "_pooled", "_options", "_origin", "arms"}
        vars(log).update({name: vars(self)[name] for name in shared}, _history=self._history, range=self.range)
        return log

    def _paying(self, data: _logs.Log) -> "Log":
        log = self._twin()
        log._today, log._evidence, log._is_derived = self._today, self._evidence, True
        log._adopt(data)
        return log

    def _fit_today(self, arrived: Floats | None = None) -> None:
        """Make the arms pay today's rates. `arrived` has the share of each period's rewards that the log holds."""
        self._today: _logs.Today | None = None
        if self._is_fitted_by_day:
            self._today = _logs.Today(self._logged, self.lower_is_better, arrived)
        data = self._evidence = self._pooled
        if self._today and not self._today.is_pooled:
            data = _logs.with_means(data, self._converted(self._today.means))
            #: What the arms are compared on.
            self._evidence = self._today.as_evidence(data)
        self._adopt(data)

    @property
    def _is_fitted_by_day(self) -> bool:
        return self._logged.timeline is not None

    def _converted(self, means: Floats) -> Floats:
        """Convert means from the log's own units to rewards, or back."""
        return self._logged.is_binary - means if self.lower_is_better else means

    def _in_own_units(self, data: _logs.Log) -> _logs.Log:
        return self._logged if data is self._pooled else data.flipped() if self.lower_is_better else data

    def _reweighted(self, values: Floats, counts: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Draw Dirichlet weights. Each end of the range gets half a count, so an arm with no click may have some."""
        distinct, where = np.unique([*values, *self.range], return_inverse=True)
        return distinct, random.gamma(np.bincount(where, [*counts, 0.5, 0.5]))

    def _index_of(self, target: str) -> int:
        if (name := clean_name(str(target))) not in self.arms:
            hint = f"If it is new today, give its mean in a scenario, as in --change 1:{name}=0.02."
            raise BadInput(f"{unknown('target', name, self.arms)} {hint}")
        return self.arms.index(name)

    def _read(self, source: Any, options: LogOptions) -> None:
        self._take(_logs.read_log(source, **vars(options)), source, options)

    @property
    def _holds_unread_features(self) -> bool:
        return self._logged.brings_features and not self.features

    @cached_property
    def _with_own_features(self) -> "Log":
        """The log read again with the features that a Vowpal Wabbit file brings, for a rule that wants them."""
        options = {**self._options, "features": "*"}
        return Log(options.pop("log"), **options)

    def _take(self, logged: _logs.Log, source: Any, options: LogOptions) -> None:
        """Keep the log that was read, in its own units, and the source and options that name it."""
        self._logged, self._origin = logged, (source, options)
        #: The whole log in rewards, which is what a learner remembers. `_data` is what the arms pay.
        self._pooled = logged.flipped() if options.lower_is_better else logged
        self.arms = logged.names
        paths = _logs.paths_in(source)
        given = {name: value for name, value in vars(options).items() if value != LogOptions.defaults()[name]}
        if conditions := parse_where(given.pop("where", None)):
            given["where"] = list(map(str, conditions))
        for name in given.keys() & {"features", "categorical"}:
            given[name] = list(given[name]) if "," in "".join(given[name]) else ",".join(given[name])
        self._options = {"log": paths if len(paths) > 1 else paths[0] if paths else "a data frame", **given}
        self._fit_today()

    def _adopt(self, data: _logs.Log) -> None:
        self._data = data
        self.means = tuple(data.means.tolist())

    def _sampler(self, key: Key) -> Sampler:
        if self._outcomes is None:
            return GaussianSampler(self.means, self._data.sds, key)
        return DiscreteSampler(self._outcomes, key)

    def _spec(self) -> dict[str, Any]:
        return self._options


class ContextualLog(Log):
    """What `Log` gives when it is asked for features, a label or the file's order.

    Where a row holds every arm's reward, rows are replayed as they are, and a context's means are those of
    the rows that have it. Where it holds one arm's, all means come from a model fitted to the log.
    """

    def _read(self, source: Any, options: LogOptions) -> None:
        logged = read_logged_rows(source, options)
        self._take(logged.log, source, options)
        first, context_of = distinct_rows(logged.columns, len(logged.rewards))
        check_cells(len(first), len(self.arms), "arms")
        self._standardised = encode(logged.columns, first, raw=False)
        self._design = encode(logged.columns, first, raw=True) if options.raw_features else self._standardised
        self._has_features = bool(logged.columns)
        self._in_file_order = options.order == "file"
        self._take_rows(context_of, logged.arms, logged.rewards)
        self._logged_samples = self._samples

    def _take_rows(self, context_of: Ints, arms: Ints | None, rewards: Floats) -> None:
        self._context_of, self._arms, self._rewards = frozen(context_of, np.int64), arms, frozen(rewards)
        whole = Sample(context_of, rewards)
        self._samples = [whole] if arms is None else [whole.rows(arms == arm) for arm in range(len(self.arms))]
        self._visits = np.bincount(context_of, minlength=len(self._design.values))
        means, make = self._replayed() if arms is None else self._modelled()
        self.means = tuple((self._visits @ means / len(context_of)).tolist())
        self._rounds = Contexts(self._design.columns if self._has_features else (), make)

    def _replayed(self) -> tuple[Floats, Callable[[Key], Context]]:
        totals = [np.bincount(self._context_of, paid, len(self._visits)) for paid in self._rewards.T]
        rows = self._rows(np.column_stack(totals) / np.maximum(self._visits, 1)[:, None])
        return rows.means, partial(LoggedRewards, rows)

    def _modelled(self) -> tuple[Floats, Callable[[Key], Context]]:
        predicted = np.clip(predicted_means(self._standardised.matrix(), self._samples), *self.range)
        if self.is_binary:
            return predicted, partial(ModelledClicks, self._rows(predicted))
        noise = residuals_around(predicted, self._samples, *self.range)
        return noise.means, partial(ModelledAmounts, self._rows(noise.means), noise)

    def _rows(self, means: Floats) -> Rows:
        return Rows(self._design, self._context_of, frozen(means), self._rewards, self._in_file_order)

    @property
    def _is_fitted_by_day(self) -> bool:
        return False

    def _with_means(self, means: Sequence[float]) -> Log:
        raise BadInput("A log that is played row by row cannot pay other means. Drop --features, --label and --order.")

    @property
    def _contexts(self) -> Contexts:
        return self._rounds

    @cached_property
    def _fit(self) -> Estimate:
        return held_out_fit(self._standardised.matrix(), self._samples, *self.range)

    @property
    def _features_matter(self) -> bool:
        return (self._fit.low or 0) > 0

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*super().warnings, *self._model_notes)

    @property
    def _model_notes(self) -> list[str]:
        if self._arms is None:
            return []
        notes = ["Each row holds one arm's reward, so rewards come from a ridge regression fitted to the log."]
        if self._has_features:
            share, low, high = (f"{100 * (each or 0):.3g}%" for each in self._fit)
            notes[0] += f" On held-out rows it removes {share} [{low}, {high}] of the squared error of the arms' means."
            if not self._features_matter:
                notes.append(
                    "Not enough data: the features predict held-out rewards no better than chance, so the log "
                    "cannot say which arm suits which context. Collect more rows, or drop --features."
                )
        return notes

    def inspect(self, target: str | None = None) -> dict[str, Any]:
        """As for any log, with the features and their held-out fit."""
        found = super().inspect(target)
        if not self._has_features:
            return found
        # Arms with equal means can still be told apart where the features matter.
        enough = (self._features_matter and bool(found["best"])) or (self._arms is None and found["enough_data"])
        notes = [note for note in found["notes"] if not (enough and note.startswith("Not enough data"))]
        if enough and not found["enough_data"]:
            notes.insert(
                0, "There is enough data to show that the features matter, though not to rank the arms' means."
            )
        contexts = {
            "features": list(self.features),
            "means_differ": found["enough_data"],
            "distinct": len(self._visits),
            "rewards": "logged" if self._arms is None else "modelled",
            "held_out_fit": {**self._fit._asdict(), "folds": FOLDS},
        }
        return {**found, "enough_data": enough, "notes": [*notes, *self._model_notes], "contexts": contexts}

    def _cautions(self, horizon: int) -> list[str]:
        rows = len(self._context_of)
        if not self._in_file_order or horizon <= rows:
            return []
        return [f"The log's {rows:,} rows end before the horizon and start again. For one pass, use --horizon {rows}."]

    @property
    def _outcomes(self) -> None:
        return None

    @property
    def _deviations(self) -> None:
        return None

    @property
    def scale(self) -> float:
        return self.range[1] / 2 - self.range[0] / 2

    @cached_property
    def _history(self) -> RowHistory:
        return RowHistory(self._design.matrix(), self._logged_samples)

    @cached_property
    def digest(self) -> str:
        design = self._design
        words = repr((self.arms, design.columns, self._in_file_order)).encode()
        arrays = (design.places, design.values, self._context_of, self._rewards, self._arms)
        return sha256(b"".join([words, *(each.tobytes() for each in arrays if each is not None)])).hexdigest()

    def plausible(self, random: np.random.Generator) -> "ContextualLog":
        """Draw a bootstrap sample of each arm's rows, and fit any model again."""
        arms = np.zeros(len(self._rewards), int) if self._arms is None else self._arms
        groups = (np.flatnonzero(arms == arm) for arm in np.unique(arms))
        rows = np.sort(np.concatenate([random.choice(group, len(group)) for group in groups]))
        log = copy(self)
        vars(log).pop("_digest", None)
        log._take_rows(self._context_of[rows], None if self._arms is None else arms[rows], self._rewards[rows])
        return log
