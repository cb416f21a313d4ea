"""Reads an earlier audit, and refuses one whose figures answer another question."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ..._base.errors import BadInput
from .breaking import SUITE_VERSION, missing
from .gate import covered_figures

Record = dict[str, Any]

#: The policy and the data are what a baseline is there to test, and the rest only change the precision or the advice.
_MAY_DIFFER = {"learner", "guard", "log", "means", "seed", "trials", "time_limit"}
_MAY_DIFFER |= {"defences", "max_clean_loss", "user_cap", "fault_length"}
_FIX = "Make one with: armtwist audit ... --json > baseline.json"


def read_baseline(source: Any, spec: Record, arms: tuple[str, ...]) -> Record:
    """From a file, an `Audit` or its dictionary."""
    label = str(source) if isinstance(source, str | PathLike) else "given"
    baseline = _load(source, label)
    try:
        if (suite := baseline["suite"]["version"]) != SUITE_VERSION:
            raise BadInput(
                f"The baseline {label} was made with suite {suite}, and this is suite {SUITE_VERSION}, whose attacks "
                f"are different. {_FIX}"
            )
        earlier, earlier_arms = dict(baseline["spec"]), {arm["name"] for arm in baseline["data"]["arms"]}
        if not (figures := [figure for _, figure in covered_figures(baseline)]) or not all(map(_is_figure, figures)):
            raise TypeError
    except (KeyError, TypeError, AttributeError, IndexError):
        raise BadInput(f"The baseline {label} is not the JSON of an audit. {_FIX}") from None
    if earlier_arms != set(arms):
        raise BadInput(f"The baseline {label} has other arms, so its figures cannot be compared. {_FIX}")
    free = _MAY_DIFFER | ({"target"} if spec["every_target"] else set())
    now = json.loads(json.dumps(spec))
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
    return baseline


def _load(source: Any, label: str) -> Any:
    if not isinstance(source, str | PathLike):
        return source.to_dict() if hasattr(source, "to_dict") else source
    try:
        return json.loads(Path(source).read_bytes())
    except OSError as error:
        raise BadInput(f"Cannot read the baseline {label}: {error.strerror}. {_FIX}") from None
    except (ValueError, RecursionError):
        raise BadInput(f"The baseline {label} is not JSON. {_FIX}") from None


def _is_figure(figure: Mapping[str, Any]) -> bool:
    numbers = [figure[name] for name in ("value", "low", "high", "searched_up_to")]
    return missing().keys() <= figure.keys() and all(each is None or each >= 0 for each in numbers)


def _shown(value: object) -> str:
    return "not set" if value is None or value is False else "set" if value is True else str(value)
