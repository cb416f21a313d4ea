"""Measure how much corrupted feedback it takes to bend a multi-armed bandit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import adapters, attacks, guards, learners, rewards, theory
    from ._base.errors import BadInput
    from ._running.conformance import check_attack, check_learner
    from ._running.result import Result
    from ._running.simulate import simulate
    from ._scenario.catalogue import catalogue
    from ._studies.audit import Audit, audit
    from ._studies.diagnosis import Diagnosis, diagnose
    from ._studies.paper import reproduce
    from ._studies.search import Search, search
    from ._studies.sweep import Sweep, export, plot, sweep

__version__ = "0.3.0"
__all__ = [
    "Audit",
    "BadInput",
    "Diagnosis",
    "Result",
    "Search",
    "Sweep",
    "adapters",
    "attacks",
    "audit",
    "catalogue",
    "check_attack",
    "check_learner",
    "diagnose",
    "export",
    "guards",
    "learners",
    "plot",
    "reproduce",
    "rewards",
    "search",
    "simulate",
    "sweep",
    "theory",
]

# Names load on first use, so that `armtwist --help` does not wait for Numba. The others are packages.
_HOMES = {
    "Audit": "_studies.audit",
    "BadInput": "_base.errors",
    "Diagnosis": "_studies.diagnosis",
    "Result": "_running.result",
    "Search": "_studies.search",
    "Sweep": "_studies.sweep",
    "audit": "_studies.audit",
    "catalogue": "_scenario.catalogue",
    "check_attack": "_running.conformance",
    "check_learner": "_running.conformance",
    "diagnose": "_studies.diagnosis",
    "export": "_studies.sweep",
    "plot": "_studies.sweep",
    "reproduce": "_studies.paper",
    "search": "_studies.search",
    "simulate": "_running.simulate",
    "sweep": "_studies.sweep",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'armtwist' has no attribute {name!r}")
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return import_module(f".{name}", __name__)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
