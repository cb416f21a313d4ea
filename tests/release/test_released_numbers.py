"""Seeded scenarios give what release 859a5dc gave, on every engine. Never edit or regenerate numbers.json."""

import json
from pathlib import Path

import pytest

from armtwist import rewards, simulate

HERE = Path(__file__).parent
CASES = json.loads((HERE / "numbers.json").read_text())


def source(means=None, sigma=None, log=None):
    if log:
        return rewards.Log(HERE / log)
    return rewards.Gaussian(means, sigma) if sigma else rewards.Bernoulli(means)


@pytest.mark.parametrize("case", CASES, ids=lambda case: "{learner} {attack} {engine}".format(**case["options"]))
def test_a_released_scenario_gives_its_released_numbers(case):
    result = simulate(source(**case["rewards"]), **case["options"], progress=False)
    assert result.engine == case["engine"]
    trials = result.to_dict()["trials"]
    for name, released in case["trials"].items():
        # Another processor may round a logarithm the other way.
        expected = [pytest.approx(each, rel=1e-9) if isinstance(each, float) else each for each in released]
        assert trials[name] == expected, name
