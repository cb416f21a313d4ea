"""Bandit algorithms. Subclass `Learner`, `IndexLearner` or `RandomizedLearner` to add your own."""

from ._barbar import Barbar
from ._contextual import ContextualLearner, LinearLearner
from ._elimination import Elimination
from ._epsilon_greedy import EpsilonGreedy
from ._exp3 import Exp3
from ._growthbook import GrowthBook
from ._index import IndexLearner
from ._kl_ucb import KLUCB
from ._learner import Learner
from ._linear_greedy import LinearGreedy
from ._linear_thompson import LinearThompson
from ._linucb import CWOFUL, LinUCB
from ._randomized import RandomizedLearner
from ._smoothed import Quantal, Smoothed
from ._squarecb import SquareCB
from ._thompson import BetaThompson, GaussianThompson
from ._trimmed_ucb import TrimmedUCB
from ._tsallis_inf import TsallisINF
from ._ucb import UCB, WidenedUCB
from ._uniform import Uniform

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
