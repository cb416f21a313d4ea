"""Ridge regression, one reward at a time."""

from math import sqrt
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._machine.compiled import Struct
from .._machine.random import Stream


class Ridge(Struct):
    """From A = lam I and b = 0, a reward r of weight w adds w x x' to A and w r x to b. Then theta = A^-1 b.

    There is a model for each arm, or one that they share. A^-1 is kept as U D U', with U unit upper
    triangular and D diagonal, and updated by Bierman's method in O(d^2). D only ever gets multiplied by
    a positive number, so A^-1 stays positive definite however long the run and however alike the
    features. With one category and a last, constant feature, U stays sparse and the work is O(d).
    """

    _kept = ("projected", "gain")

    def __init__(self, n_arms: int, n_features: int, shared: bool, lam: float) -> None:
        models = 1 if shared else n_arms
        self.theta = np.zeros((models, n_features))
        self.upper = np.tile(np.eye(n_features), (models, 1, 1))
        self.diagonal = np.full((models, n_features), 1 / lam)
        self.projected = np.empty(n_features)
        self.gain = np.empty(n_features)

    def mean(self, arm: int, x: Floats) -> float:
        """theta . x"""
        theta, total = self.theta[self.model_of(arm)], 0.0
        for j in range(len(x)):
            if x[j]:
                total += theta[j] * x[j]
        return total

    def width(self, arm: int, x: Floats) -> float:
        """sqrt(x' A^-1 x)"""
        diagonal, projected, total = self.diagonal[self.model_of(arm)], self.project(arm, x), 0.0
        for j in range(len(x)):
            if projected[j]:
                total += diagonal[j] * projected[j] * projected[j]
        return sqrt(total)

    def add(self, arm: int, x: Floats, reward: float, weight: float) -> None:
        model, projected, gain = self.model_of(arm), self.project(arm, x), self.gain
        upper, diagonal, variance = self.upper[model], self.diagonal[model], 1 / weight
        for j in range(len(x)):
            gain[j] = scaled = diagonal[j] * projected[j]
            if scaled:
                step, grown = projected[j] / variance, variance + scaled * projected[j]
                diagonal[j] *= variance / grown
                variance = grown
                for i in range(j):
                    upper[i, j], gain[i] = upper[i, j] - step * gain[i], gain[i] + scaled * upper[i, j]
        surprise = (reward - self.mean(arm, x)) / variance
        for j in range(len(x)):
            self.theta[model, j] += surprise * gain[j]

    def draw_theta(self, arm: int, spread: float, random: Stream, drawn: Floats) -> None:
        """Write a draw from Normal(theta, spread^2 A^-1)."""
        model = self.model_of(arm)
        for j in range(len(drawn)):
            drawn[j] = self.theta[model, j]
            noise = spread * sqrt(self.diagonal[model, j]) * random.normal()
            for i in range(j + 1):
                drawn[i] += self.upper[model, i, j] * noise

    def restore(self, history: Any) -> None:
        """Add a log's rows to a model that has none yet. It runs as plain Python."""
        for arm, (scatter, moment) in enumerate(zip(history.scatters, history.moments, strict=True)):
            inverse_root = np.linalg.inv(np.linalg.cholesky(scatter + np.diag(1 / self.diagonal[arm]))).T
            self.theta[arm] = inverse_root @ (moment @ inverse_root)
            self.upper[arm] = np.triu(inverse_root) / inverse_root.diagonal()
            self.diagonal[arm] = inverse_root.diagonal() ** 2

    def project(self, arm: int, x: Floats) -> Floats:
        """U' x"""
        upper, projected = self.upper[self.model_of(arm)], self.projected
        for j in range(len(x)):
            projected[j] = 0.0
        for i in range(len(x)):
            if x[i]:
                for j in range(i, len(x)):
                    projected[j] += x[i] * upper[i, j]
        return projected

    def model_of(self, arm: int) -> int:
        return arm if len(self.theta) > 1 else 0
