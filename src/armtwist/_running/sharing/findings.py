"""What a plain Python policy has shown of itself in another process, so that this one need not run it to know."""

from contextlib import suppress
from typing import Any, TypeAlias

from ..._base.errors import BadInput
from ..._engines import choose_engine
from ..._scenario.scenario import Scenario

#: For each plain Python player, its warnings and the results of its checks.
Findings: TypeAlias = list[tuple[dict[Any, Any], dict[Any, Any]]]


def findings_of(scenario: Scenario) -> Findings:
    return [(factory.warnings, factory.checks) for factory in _factories(scenario)]


def adopt(scenario: Scenario, findings: Findings) -> None:
    for factory, (warnings, checks) in zip(_factories(scenario), findings, strict=True):
        factory.warnings |= warnings
        factory.checks |= checks


def after_choosing_engines(wishes: list[tuple[Scenario, str]]) -> list[Findings]:
    """Whether a policy can play a batch at once is found by trying it."""
    for scenario, engine in wishes:
        with suppress(BadInput):
            choose_engine(scenario, engine)
    return [findings_of(scenario) for scenario, _ in wishes]


def _factories(scenario: Scenario) -> list[Any]:
    return [player.factory for player, _ in scenario.players if hasattr(player, "factory")]
