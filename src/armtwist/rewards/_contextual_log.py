"""Rewards from a log whose rows have features."""

from collections.abc import Callable
from copy import copy
from functools import cached_property, partial
from hashlib import sha256
from typing import Any

import numpy as np

from .._base.arrays import Floats, Ints, frozen
from .._base.intervals import Estimate
from .._logs.contexts.encoding import distinct_rows, encode
from .._logs.contexts.features import check_cells
from .._logs.contexts.read import read_logged_rows
from .._logs.contexts.residuals import residuals_around
from .._logs.contexts.reward_model import FOLDS, Sample, held_out_fit, predicted_means
from .._machine.random import Key
from .._options import LogOptions
from .._rules import Context
from ._contexts import Contexts
from ._log import Log
from ._row_history import RowHistory
from ._rows import LoggedRewards, ModelledAmounts, ModelledClicks, Rows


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
        enough = self._features_matter or (self._arms is None and found["enough_data"])
        notes = [note for note in found["notes"] if not (enough and note.startswith("Not enough data"))]
        contexts = {
            "features": list(self.features),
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
    def _digest(self) -> str:
        design = self._design
        words = repr((self.arms, design.columns, self._in_file_order)).encode()
        arrays = (design.places, design.values, self._context_of, self._rewards, self._arms)
        return sha256(b"".join([words, *(each.tobytes() for each in arrays if each is not None)])).hexdigest()

    def _plausible(self, random: np.random.Generator) -> "ContextualLog":
        """A bootstrap of each arm's rows, with any model fitted again."""
        arms = np.zeros(len(self._rewards), int) if self._arms is None else self._arms
        groups = (np.flatnonzero(arms == arm) for arm in np.unique(arms))
        rows = np.sort(np.concatenate([random.choice(group, len(group)) for group in groups]))
        log = copy(self)
        vars(log).pop("_digest", None)
        log._take_rows(self._context_of[rows], None if self._arms is None else arms[rows], self._rewards[rows])
        return log
