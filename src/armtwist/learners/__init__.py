"""Bandit algorithms. Subclass `Learner`, `IndexLearner` or `RandomizedLearner` to add your own."""

from ._barbar import Barbar
from ._contextual import CWOFUL, ContextualLearner, LinearGreedy, LinearLearner, LinearThompson, LinUCB, SquareCB
from ._elimination import Elimination
from ._epsilon_greedy import EpsilonGreedy
from ._exp3 import Exp3
from ._growthbook import GrowthBook
from ._index import IndexLearner
from ._inverse_gap import InverseGap
from ._learner import Learner
from ._randomized import RandomizedLearner, Uniform
from ._smoothed import Quantal, Smoothed
from ._thompson import BetaThompson, GaussianThompson
from ._trimmed_ucb import TrimmedUCB
from ._tsallis_inf import TsallisINF
from ._ucb import KLUCB, UCB, WidenedUCB

__all__ = [
    "CWOFUL",
    "KLUCB",
    "UCB",
    "Barbar",
    "BetaThompson",
    "ContextualLearner",
    "Elimination",
    "EpsilonGreedy",
    "Exp3",
    "GaussianThompson",
    "GrowthBook",
    "IndexLearner",
    "InverseGap",
    "Learner",
    "LinUCB",
    "LinearGreedy",
    "LinearLearner",
    "LinearThompson",
    "Quantal",
    "RandomizedLearner",
    "Smoothed",
    "SquareCB",
    "TrimmedUCB",
    "TsallisINF",
    "Uniform",
    "WidenedUCB",
]
