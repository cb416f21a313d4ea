"""Reads an earlier audit, and refuses one whose figures answer another question."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isclose
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ..._base.errors import BadInput
from ..._logs.timeline import DAY
from ..._options.audit import AuditOptions
from .figure import LIMITS, Breaking, Limit, Phase
from .finder import SUITE_VERSION
from .question import Question

#: The policy and the data are what a baseline is there to test, and the rest change no figure that it holds.
_MAY_DIFFER = {"learner", "guard", "window", "log", "means", "seed", "trials", "time_limit", "attack", "gate_only"}
_MAY_DIFFER |= {"defences", "max_clean_loss", "user_cap", "fault_length", "require_budget", "require_fakes"}
_COUNTS_OF_ROUNDS = ("horizon", "batch", "delay", "start")
#: An option may be newer than the baseline.
_NEWER = AuditOptions.defaults() | {"level": 1.0}
_FIX = "Make one with: armtwist audit ... --json > baseline.json"


class Place(NamedTuple):
    """Which figure of an audit is meant."""

    target: str
    own_attack: str | None
    phase: Phase
    limit: Limit


@dataclass(frozen=True)
class Baseline:
    #: Those of the arms that it examined in full.
    figures: Mapping[Place, Breaking]
    #: The limit by which its cheapest arm was chosen.
    headline: str

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(place.target for place in self.figures))

    def figure_for(self, place: Place) -> Breaking | None:
        """What a figure is compared with. An arm that it lacks must take as much as its cheapest arm did."""
        if place in self.figures or place[1:] != (None, "launch", self.headline):
            return self.figures.get(place)
        alike = (figure for each, figure in self.figures.items() if each[1:] == place[1:])
        return min(alike, key=lambda figure: figure.span, default=None)


def read_baseline(source: Any, question: Question) -> Baseline:
    """Read a baseline from a file, an `Audit` or its dictionary."""
    label = str(source) if isinstance(source, str | PathLike) else "given"
    baseline = _load(source, label)
    try:
        if (suite := baseline["suite"]["version"]) != SUITE_VERSION:
            raise BadInput(
                f"The baseline {label} was made with suite {suite}, and this is suite {SUITE_VERSION}, whose attacks "
                f"are different. {_FIX}"
            )
        earlier = _NEWER | baseline["spec"]
        if earlier["gate_only"]:
            raise BadInput(
                f"The baseline {label} was made with --gate-only, so it lacks the figures to compare with. "
                "Make it again without --gate-only."
            )
        traffic = max(baseline["data"].get("rounds_a_day") or 0, 0)
        earlier_arms = {arm["name"] for arm in baseline["data"]["arms"]}
        read = Baseline(dict(_figures(baseline)), baseline["headline"])
        was_named = baseline["target_named"]
        if not read.figures:
            raise TypeError
    except (KeyError, TypeError, AttributeError, IndexError):
        raise BadInput(f"The baseline {label} is not the JSON of an audit. {_FIX}") from None
    if earlier_arms != set(question.scenario.rewards.arms):
        raise BadInput(f"The baseline {label} has other arms, so its figures cannot be compared. {_FIX}")
    free = _MAY_DIFFER | (
        {"target"} if question.options.every_target or not (was_named or question.names_target) else set()
    )
    now = json.loads(json.dumps(question.spec()))
    if traffic and (timeline := question.scenario.rewards._timeline):
        free |= _equally_long(earlier, now, timeline.rounds_in(DAY) / traffic)
    changes = [
        f"--{name.replace('_', '-')} was {_shown(earlier.get(name))} and is {_shown(now.get(name))}"
        for name in dict.fromkeys([*now, *earlier])
        if name not in free and earlier.get(name) != now.get(name)
    ]
    if changes:
        raise BadInput(
            f"The baseline {label} was made with other settings: {'; '.join(changes)}. "
            "Use the same settings, or make a new baseline."
        )
    return read


def _equally_long(earlier: Mapping[str, Any], now: Mapping[str, Any], growth: float) -> set[str]:
    """The counts of rounds that take as long as they did, now that traffic has grown by this factor."""
    counts = {name: earlier[name] for name in _COUNTS_OF_ROUNDS if isinstance(earlier.get(name), int)}
    # Each batch was rounded to whole rounds, then and now.
    slack = min((1 + growth) / now["batch"], 0.02)
    return {
        name for name, count in counts.items() if isclose(count * growth, now[name], rel_tol=slack, abs_tol=1 + growth)
    }


def _figures(report: Any) -> Iterator[tuple[Place, Breaking]]:
    for row in (row for row in (*report["targets"], *report["outside_suite"]) if row["settled"]):
        phases: dict[Phase, Any] = {"launch": row}
        if report["spec"]["start"] > 1:
            phases["settled"] = row["settled"]
        for phase, figures in phases.items():
            for limit in LIMITS:
                if (figure := _figure(limit, figures[f"breaking_{limit}"])).status != "not_run":
                    yield Place(row["target"], row.get("attack"), phase, limit), figure


def _figure(limit: Limit, stored: Any) -> Breaking:
    numbers = {name: stored[name] for name in ("value", "low", "high", "searched_up_to")}
    if not all(each is None or each >= 0 for each in numbers.values()):
        raise TypeError
    return Breaking(limit, stored["status"], **numbers, finished=stored["finished"], tuned=stored["tuned"])


def _load(source: Any, label: str) -> Any:
    if not isinstance(source, str | PathLike):
        return source.to_dict() if hasattr(source, "to_dict") else source
    try:
        return json.loads(Path(source).read_bytes())
    except OSError as error:
        raise BadInput(f"Cannot read the baseline {label}: {error.strerror}. {_FIX}") from None
    except (ValueError, RecursionError):
        raise BadInput(f"The baseline {label} is not JSON. {_FIX}") from None


def _shown(value: object) -> str:
    return "not set" if value is None or value is False else "set" if value is True else str(value)
