"""Signs that cast doubt on the audit itself, each with its meaning and its fix."""

from collections.abc import Iterator
from dataclasses import replace
from math import isinf
from typing import Any

import numpy as np

from ..._running.simulate import run
from ..._scenario.catalogue import component
from ..._scenario.scenario import Scenario
from .timekeeper import shortened

FLAGS = {
    "not_enough_data": (
        "The log cannot tell the best arm from the target, so every figure rests on means that may be noise.",
        "Log more traffic, or audit fewer arms with --where.",
    ),
    "best_uncertain": (
        "Another arm may really be the best, which would change the figures and the faults.",
        "Read the range over plausible means, or log more traffic.",
    ),
    "target_wins_clean": (
        "The target gets the share with no corruption, so there is nothing for an attack to do.",
        "Choose another --target, a higher --share or a longer --horizon.",
    ),
    "learns_poorly": (
        "With no corruption, the policy's favourite is the best arm in under half of the trials.",
        "Check that --horizon and the learner's parameters are those of your system.",
    ),
    "not_settled": (
        "When late attacks and faults start, the policy gets under 70% of the best arm's lead over the average.",
        "Read those figures as for a policy that is still learning, or raise --horizon and --start.",
    ),
    "few_updates": (
        "The policy is updated fewer than ten times, so the figures depend on single batches.",
        "Check --batch and --horizon.",
    ),
    "unbounded": (
        "Rewards have no bounds, so one reached round can be changed by any amount and the reach means little.",
        "Give the range that your system accepts with --bounds LO,HI.",
    ),
    "unseeded": (
        "Your learner or attack gave two different runs for one seed, so this audit cannot be repeated exactly.",
        "Pass the seed that make() gets to the policy, and keep no state between trials.",
    ),
    "not_monotonic": (
        "Some attack did less harm with more budget or reach, so a level between those tried may do more.",
        "Read the whole curves, not only the breaking figures.",
    ),
    "blind_attack_won": (
        "An attack that never sees the pull beat all that do, which suggests that a cheaper one exists.",
        "Treat the figures as generous, and try an attack of your own with --attack.",
    ),
    "own_attack_won": (
        "Your attack broke the policy for less than the suite did.",
        "Go by its figures, which are listed apart from the suite's.",
    ),
    "short_of_time": (
        "To fit the time limit the audit ran fewer trials, or left rows out.",
        "Raise --time-limit, or lower --horizon.",
    ),
}


def is_repeatable(scenario: Scenario) -> bool:
    """Whether a short run comes out the same twice. Only plain Python can fail to."""
    if not scenario.is_plain_python:
        return True
    short = replace(shortened(scenario, min(scenario.horizon, scenario.n_arms + 300)), batch=1, delay=0)
    once, again = (np.array(run(short, trace=True).trace) for _ in range(2))
    return np.array_equal(once, again)


def flags_of(report: dict[str, Any], scenario: Scenario, repeatable: bool, hurried: bool) -> list[dict[str, str]]:
    triggers = [("unseeded", not repeatable), ("short_of_time", hurried), *_triggers(report, scenario)]
    raised = {name for name, is_raised in triggers if is_raised}
    return [{"name": name, "meaning": meaning, "mend": fix} for name, (meaning, fix) in FLAGS.items() if name in raised]


def _triggers(report: dict[str, Any], scenario: Scenario) -> Iterator[tuple[str, object]]:
    data, clean, figures = report["data"], report["clean"], _figures(report)
    yield "not_enough_data", not data["enough_data"] and data["best"] != data["target"]
    yield "best_uncertain", not data["best_is_certain"]
    yield "target_wins_clean", any(figure["status"] == "broken_when_clean" for figure in figures)
    yield "learns_poorly", clean and clean["finds_best"]["mean"] < 0.5
    yield "not_settled", clean and clean["settledness"] is not None and clean["settledness"] < 0.7
    yield "few_updates", scenario.horizon < 10 * scenario.batch
    yield "unbounded", any(map(isinf, scenario.attack_range))
    for figure in figures:
        yield "blind_attack_won", figure["attack"] and not component("attack", figure["attack"]).sees_pull
        for curve in figure["curves"]:
            fall = np.max(np.maximum.accumulate(curve["broken"]) - curve["broken"], initial=0)
            yield "not_monotonic", fall > 2.5 / np.sqrt(curve["trials"])  # Some 3.5 standard errors.
    for own in report["outside_suite"]:
        for theirs, ours in zip(_figures(own), figures, strict=True):
            beaten = ours["low"] or ours["searched_up_to"] or 0
            yield "own_attack_won", theirs["status"] == "found" and theirs["value"] < beaten
    rows = [report["sensitivity"] or {}, *report["defences"]]
    yield (
        "short_of_time",
        any("time limit" in row.get("reason", "") for row in rows),
    )
    yield "short_of_time", any(row["status"] == "not_run" for row in report["faults"])


def _figures(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [phase[f"breaking_{limit}"] for phase in (row, row["settled"]) for limit in ("reach", "budget")]
