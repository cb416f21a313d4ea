"""Ridge regression, one reward at a time."""

from math import sqrt
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._machine.compiled import Struct
from .._machine.random import Stream


class Ridge(Struct):
    """From A = lam I and b = 0, a reward r of weight w adds w x x' to A and w r x to b. Then theta = A^-1 b.

    There is a model for each arm, or one that they share. A^-1 is kept as L' D L, with L unit lower
    triangular and D diagonal, and updated by Bierman's method in O(d^2). D only ever gets multiplied by
    a positive number, so A^-1 stays positive definite however long the run and however alike the
    features. With one category and a last, constant feature, L stays sparse and the work is O(d).
    """

    _kept = ("projected", "gain", "nonzero")

    def __init__(self, n_arms: int, n_features: int, shared: bool, lam: float) -> None:
        models = 1 if shared else n_arms
        self.theta = np.zeros((models, n_features))
        self.lower = np.tile(np.eye(n_features), (models, 1, 1))
        self.diagonal = np.full((models, n_features), 1 / lam)
        self.projected = np.empty(n_features)
        self.gain = np.empty(n_features)
        self.nonzero = np.empty(n_features, np.uint64)  # Unsigned, an index is used without a check of its sign.

    def mean(self, arm: int, x: Floats) -> float:
        """theta . x"""
        theta, total = self.theta[self._model_of(arm)], 0.0
        for j in range(len(x)):
            if x[j]:
                total += theta[j] * x[j]
        return total

    def width(self, arm: int, x: Floats) -> float:
        """sqrt(x' A^-1 x). It leaves L x in `projected`."""
        model, nonzero, count, total = self._model_of(arm), self.nonzero, 0, 0.0
        lower, diagonal = self.lower[model], self.diagonal[model]
        for j in range(len(x)):
            if x[j]:
                nonzero[count] = j
                count += 1
            projected = 0.0
            for place in range(count):
                projected += lower[j, nonzero[place]] * x[nonzero[place]]
            self.projected[j] = projected
            total += diagonal[j] * projected * projected
        return sqrt(total)

    def add(self, arm: int, x: Floats, reward: float, weight: float) -> None:
        self.width(arm, x)
        model, projected, gain = self._model_of(arm), self.projected, self.gain
        lower, diagonal, variance = self.lower[model], self.diagonal[model], 1 / weight
        for j in range(len(x)):
            gain[j] = scaled = diagonal[j] * projected[j]
            if scaled:
                step, grown = projected[j] / variance, variance + scaled * projected[j]
                diagonal[j] *= variance / grown
                variance = grown
                for i in range(j):
                    lower[j, i], gain[i] = lower[j, i] - step * gain[i], gain[i] + scaled * lower[j, i]
        surprise = (reward - self.mean(arm, x)) / variance
        for j in range(len(x)):
            self.theta[model, j] += surprise * gain[j]

    def draw_theta(self, arm: int, spread: float, random: Stream, drawn: Floats) -> None:
        """Write a draw from Normal(theta, spread^2 A^-1)."""
        model = self._model_of(arm)
        for j in range(len(drawn)):
            drawn[j] = self.theta[model, j]
            noise = spread * sqrt(self.diagonal[model, j]) * random.normal()
            for i in range(j + 1):
                drawn[i] += self.lower[model, j, i] * noise

    def restore(self, history: Any) -> None:
        """Add a log's rows to a model that has none yet. It runs as plain Python."""
        for arm, (scatter, moment) in enumerate(zip(history.scatters, history.moments, strict=True)):
            inverse_root = np.linalg.inv(np.linalg.cholesky(scatter + np.diag(1 / self.diagonal[arm])))
            self.theta[arm] = inverse_root @ moment @ inverse_root
            self.lower[arm] = np.tril(inverse_root) / inverse_root.diagonal()[:, None]
            self.diagonal[arm] = inverse_root.diagonal() ** 2

    def _model_of(self, arm: int) -> int:
        return arm if len(self.theta) > 1 else 0
