"""Where an engine is not exact."""

from collections.abc import Iterator

from .._scenario.scenario import Scenario
from .batch import approximations as of_batch
from .batch.approximations import Approximation
from .stride import outcomes


def approximations(scenario: Scenario, engine: str) -> Iterator[Approximation]:
    return outcomes.approximations(scenario) if engine == "stride" else of_batch(scenario, engine)
