"""What the rewards say of the arms."""

from typing import Any

import numpy as np

from ..._base.files import JSON_HEAD
from ..._scenario.scenario import Scenario
from ...rewards import Log


def describe_data(scenario: Scenario, names_target: bool) -> dict[str, Any]:
    """As `inspect` gives it. Means that were typed in are taken as exact."""
    rewards = scenario.rewards
    if isinstance(rewards, Log):
        return rewards.inspect(scenario.target if names_target else None)
    unknown = dict.fromkeys(("count", "sd", "low", "high"))
    return {
        **JSON_HEAD,
        "shape": "means",
        "arms": [
            {"name": name, "mean": mean, **unknown} for name, mean in zip(rewards.arms, rewards.means, strict=True)
        ],
        "best": rewards.arms[int(np.argmax(rewards.means))],
        "target": scenario.target,
        "enough_data": True,
        "best_is_certain": True,
        "notes": [],
        "warnings": [],
    }


def describe_rewards(scenario: Scenario) -> dict[str, Any]:
    """What the report needs in order to speak in the user's own units."""
    rewards = scenario.rewards
    return {"binary": rewards.is_binary, "column": rewards._unit if isinstance(rewards, Log) else None}
