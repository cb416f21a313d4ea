"""How the built-in rules answer `batch`. Importing a module registers its classes."""

from . import guards, leaders, periods, plain, sampling, trimmed, weighted
from .attacks import allowances_of

__all__ = ["allowances_of", "guards", "leaders", "periods", "plain", "sampling", "trimmed", "weighted"]
