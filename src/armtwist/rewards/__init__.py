"""Where the true rewards come from."""

from ._bernoulli import Bernoulli
from ._gaussian import Gaussian
from ._linear import Linear
from ._log import Log
from ._own import Source
from ._source import Rewards

__all__ = ["Bernoulli", "Gaussian", "Linear", "Log", "Rewards", "Source"]
