"""An audit from a dated log: today's rates, their range, higher rates, and the options that it must carry."""

import json
import shlex
from dataclasses import replace

import numpy as np
import pytest
from audit_support import counts_log, quick
from scipy.stats import norm

from armtwist import BadInput, rewards
from armtwist._options.audit import AuditOptions
from armtwist._scenario.scenario import Scenario
from armtwist._studies.audit.baseline import Place, read_baseline
from armtwist._studies.audit.commands import run_command
from armtwist._studies.audit.gate import Check, Requirement
from armtwist._studies.audit.gate_sentence import gate_sentence
from armtwist._studies.audit.question import Question
from armtwist._studies.audit.sections.levels import Levels
from armtwist._studies.audit.sections.sensitivity import Range
from armtwist._studies.audit.simulator import Simulator
from armtwist._studies.planner import Clock, Planner
from armtwist._studies.plausible import plausible_worlds

ROUNDS = {"horizon": "8d", "batch": "1d"}
WORLD = {"window": "6d", "lag": (0.9, 0.1), "level": 1.05, "warm_start": True}


def dated(path, visits=1000):
    """Ten days at rates of 0.75 and 0.5, of which the last has nine tenths of its rewards."""
    shares = [1] * 9 + [0.9]
    rows = (
        f"2026-03-{day:02},{arm},{round(visits * part)},{round(visits * part * rate * share)}\n"
        for day, share in enumerate(shares, 1)
        for arm, part, rate in (("A", 0.9, 0.75), ("B", 0.1, 0.5))
    )
    path.write_text("day,arm,visits,conversions\n" + "".join(rows))
    return rewards.Log(path)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return dated(tmp_path_factory.mktemp("logs") / "days.csv")


@pytest.fixture(scope="module")
def findings(log):
    return quick(log, **ROUNDS, **WORLD, trials=10)


def test_the_range_holds_the_figure_and_opens_the_report(findings):
    low, high = findings.range
    assert low <= findings.breaking_budget.value <= high and low < high
    assert findings.to_dict()["sensitivity"]["range"]["breaking_budget"] == {"low": low, "high": high}
    assert f"leaves plausible, it takes {low:,.0f} to {high:,.0f} flips" in findings.verdict


def test_a_range_leaves_out_two_draws_at_each_end_and_is_open_where_attacks_failed():
    assert Range.of([0, 1, 5, 6, 7, 90, None], 6) == (5, 7)
    assert Range.of([0, 1, 5, 6, None, None, None], 4) == (4, None)


def test_higher_rates_are_played_unless_they_pass_1_and_their_commands_repeat_them(findings, cli):
    rows = findings._findings.section(Levels).if_rates_rise
    assert [row.level for row in rows] == [1.155, 1.26]  # The third would take 0.75 to 1.1.
    figure = rows[-1].figure
    words = shlex.split(command := run_command(figure.run))
    assert "--level 1.26" in command and "--window 6000 --lag 0.9,0.1" in command
    played = json.loads(cli(*words[1:], "--workers", "1", "--json").stdout)
    assert played["summary"]["broken"]["mean"] == figure.broken


def test_the_gate_and_the_page_say_what_it_was_played_with(findings):
    check = Check(Place("B", None, "launch", "budget"), findings.breaking_budget, "level", 5, "met")
    met = Requirement("met", "search", 5, None, False, ["B"], ["B"], [], [check])
    sentence = gate_sentence(findings._findings.subject, met)
    given = "a window of 6,000 visits (6 days), rewards that come up to 1 update late and every rate multiplied by 1.05"
    assert "8,000 visits (8 days) from today" in sentence
    assert given in sentence and given in " ".join(findings._repr_html_().split())


def test_a_baseline_in_days_outlives_a_change_of_traffic_but_not_of_the_world(findings, tmp_path):
    def read(**changes):
        rounds = {name: changes.pop(name, value) for name, value in ROUNDS.items()}
        options = AuditOptions(**rounds, fakes=0)
        scenario = Scenario(dated(tmp_path / "more.csv", 1300), "ucb", first="random", **rounds, **WORLD | changes)
        return read_baseline(findings, Question(scenario, options))

    assert read(window="3d").targets == ["B"]
    with pytest.raises(BadInput, match="--horizon was 8000 and is 9100"):
        read(horizon="7d")
    with pytest.raises(BadInput, match=r"--level was 1\.05 and is 1\.0"):
        read(level=1)


def test_runs_at_different_levels_are_not_taken_for_each_other(log):
    simulator, scenario = Simulator(Planner(Clock(workers=1))), Scenario(log, "beta-thompson", **ROUNDS, **WORLD)
    assert [simulator.clean(replace(scenario, level=level), 2).scenario.level for level in (1, 1.2)] == [1, 1.2]


def test_plausible_rates_get_the_level_once_and_stay_under_1(log):
    scenario = Scenario(log, "beta-thompson", **ROUNDS, **WORLD | {"level": 1.33})
    drawn = np.array([world.rewards.means for world in plausible_worlds(scenario)])
    assert drawn.mean(axis=0) == pytest.approx([1.33 * 0.75, 1.33 * 0.5], rel=0.04)
    assert drawn.max() == pytest.approx(1)


def test_the_plausible_sets_lie_at_even_quantiles_of_the_targets_gap(tmp_path):
    scenario = Scenario(counts_log(tmp_path, [("A", 10**8, 6 * 10**7), ("B", 2500, 1250)]), "beta-thompson")
    quantiles = norm(0.5, 0.01).cdf(sorted(world.rewards.means[1] for world in plausible_worlds(scenario)))
    assert quantiles == pytest.approx(np.arange(0.5, 20) / 20, abs=0.09)  # Kolmogorov's 98% band for 300 draws.
