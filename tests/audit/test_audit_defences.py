"""The ranking of defences against plain simulations, and the remedy against the gate."""

import json
import shlex
from dataclasses import replace
from functools import partial

import audit_support
import numpy as np
import pytest
from audit_support import SMALL, leave_out, stop_after_the_gate
from typer.testing import CliRunner

from armtwist import guards, rewards, simulate
from armtwist._base.document import Command
from armtwist._cli import app
from armtwist._scenario.scenario import Scenario
from armtwist._studies.audit import procedure, verdict
from armtwist._studies.audit.defence_menu import MENU, defended
from armtwist._studies.audit.sections.defences import Defences

MEANS = [0.5, 0.2]
FAKES = {"fakes": None, "require_fakes": 300}
#: With no late attacks, which would double each gate.
quick = partial(audit_support.quick, start=1)


def earned(means=MEANS, attack=None, **options):
    options = SMALL | {"trials": 400, "seed": 9, "first": "random", "target": "1"} | options
    run = simulate(rewards.Bernoulli(means), "beta-thompson", attack, **options)
    return float((run.pulls @ means).mean())


def guards_of(remedy):
    assert set(remedy.options[::2]) == {"--guard"}
    return list(remedy.options[1::2])


def gate(**options):
    with pytest.MonkeyPatch.context() as patch:
        stop_after_the_gate(patch)
        return quick(**options).requirement


@pytest.fixture(scope="module", autouse=True)
def only_defences():
    with pytest.MonkeyPatch.context() as patch:
        leave_out(patch, *(kind.key for kind in procedure.SECTIONS if kind is not Defences))
        yield


@pytest.fixture(scope="module")
def forged():
    return quick(defences="explore,matched,cap,clip", max_clean_loss=0.2, **FAKES)


@pytest.fixture(scope="module")
def flipped():
    return quick(defences="warmup", max_clean_loss=0.2)


def test_the_remedy_turns_the_failed_gate(forged):
    assert forged.requirement.status == "not_met"
    assert forged.to_dict()["remedy"] == {"options": forged.remedy.options, "words": forged.remedy.words}
    assert forged.remedy.options[1].startswith("matched:slack=")
    assert gate(guards=guards_of(forged.remedy), **FAKES).status == "met"


def test_with_no_gate_the_remedy_stands_one_at_twice_the_figure(flipped):
    level = 2 * flipped.breaking_budget.value
    assert f"--require-budget {level}" in flipped.advice
    [command] = [block for block in flipped.summary().blocks if isinstance(block, Command)]
    checked = json.loads(CliRunner().invoke(app, [*shlex.split(command.text)[1:], "--json"]).stdout)
    assert checked["spec"]["guard"] == guards_of(flipped.remedy)
    assert (checked["requirement"]["status"], checked["requirement"]["budget"]) == ("met", level)
    assert command.label.endswith(f"by {checked['requirement']['basis']}")


def test_with_no_gate_the_remedy_stops_the_cheapest_attack_and_fakes_too():
    findings = quick(defences="warmup", max_clean_loss=0.2, fakes=None)
    flips, fakes = findings.breaking_budget.value, findings.breaking_fakes.value
    assert flips < 2 * fakes  # So ruling fakes out would not be enough.
    assert [guard.partition(":")[0] for guard in guards_of(findings.remedy)] == ["warmup", "matched"]
    required = {"fakes": None, "require_budget": 2 * flips, "require_fakes": 2 * fakes}
    assert gate(guards=guards_of(findings.remedy), **required).status == "met"


def test_where_nothing_stops_the_cheapest_attack_the_advice_says_so_first():
    findings = quick(defences="elimination", fakes=None)
    flips = findings.breaking_budget.value
    assert findings.advice.startswith(f"No defence that was tried stops the attack with {flips} flipped reward")
    assert "none doubles what it takes, for at most 2% of the reward" in findings.advice
    assert findings.remedy.options == ["--guard", "matched:slack=0.0"]


def test_defences_are_ranked_by_what_a_plain_simulation_loses(forged):
    report, clean = forged.to_dict(), earned()
    ranking, rows = report["defence_ranking"], [row for row in report["defences"] if row["status"] == "run"]
    assert (ranking["limit"], ranking["level"]) == ("fakes", 600)
    losses = []
    for guard, harm in [([], ranking["as_it_is"]), *((row["guard"], row["under_attack"]) for row in rows)]:
        losses.append(clean - earned(attack=harm["attack"], guards=guard, fakes=600, budget=0))
        assert harm["reward_lost"]["mean"] == pytest.approx(losses[-1], abs=8)
        assert losses[-1] > clean - earned(attack="burst", guards=guard, fakes=600, budget=0) - 8
    assert losses[0] > 200
    assert losses[1:] == sorted(losses[1:])
    assert [row["recommended"] for row in rows] == [True, False, False]


def test_a_cap_is_charged_for_its_delay_when_the_target_becomes_the_best(tmp_path):
    """The learner turns at once, and the cap hands the traffic over by one step in each batch."""
    (tmp_path / "log.csv").write_text("arm,count,successes\na,40,36\nb,40,4\n")
    options = {"warm_start": True, "fakes": None, "defences": "cap", "trials": 10, "batch": 500, "horizon": 10_000}
    (row,) = quick(rewards.Log(tmp_path / "log.csv"), **options).to_dict()["defences"]
    step = float(row["how_to_set"].partition("=")[2])
    withheld = np.maximum(1 - step * np.arange(1, 20), 0).sum() * 500
    assert row["if_target_is_best"]["reward_lost"]["mean"] == pytest.approx(0.8 * withheld, rel=0.1)
    assert abs(row["clean_loss"]["mean"]) < 0.001


def test_the_advice_names_the_attack_that_the_remedy_leaves(forged):
    assert f"The cheapest attack is then {forged.breaking_budget.value} flipped rewards, by bots" in forged.advice
    assert f"--require-budget {2 * forged.breaking_budget.value}" in forged.advice


def test_a_defence_that_the_gate_refuses_is_no_remedy(monkeypatch):
    decide, asked = procedure._Procedure._decide, []

    def refuse_the_first(*arguments):
        asked.append(arguments[-2].scenario.guards)
        return replace(decide(*arguments), **({"status": "inconclusive"} if len(asked) == 1 else {}))

    monkeypatch.setattr(procedure._Procedure, "_decide", refuse_the_first)
    findings = quick(defences="matched", batch=250, horizon=1000, **FAKES)
    assert asked[0][0].slack > 0
    assert findings.remedy.options == ["--guard", "matched:slack=0.0"]
    assert findings.to_dict()["defences"][0]["how_to_set"] == "--guard matched:slack=0.0"


def test_a_gate_on_flips_and_fakes_gets_a_remedy_for_both():
    required = {"fakes": None, "require_fakes": 5000, "require_budget": 25}
    findings = quick(defences="warmup", max_clean_loss=0.2, **required)
    assert [guard.partition(":")[0] for guard in guards_of(findings.remedy)] == ["warmup", "matched"]
    assert gate(guards=guards_of(findings.remedy), **required).status == "met"


def test_with_nothing_within_the_cap_the_advice_gives_the_price_of_what_helps():
    findings = quick(defences="warmup", max_clean_loss=0.001, require_budget=25)
    costly = findings.to_dict()["costly_remedy"]
    assert findings.remedy is None
    assert "at a higher price" in findings.advice
    assert costly["words"] in findings.advice
    assert earned(guards=costly["options"][1:]) < 0.999 * earned()
    assert gate(guards=costly["options"][1:], require_budget=25).status == "met"


def test_a_defence_that_hardly_learns_is_no_remedy():
    report = quick(defences="elimination").to_dict()
    (row,) = report["defences"]
    assert (report["remedy"], row["within_cap"], row["supported"]) == (None, False, False)


def test_options_are_appended_to_the_users_guards():
    scenario = Scenario(rewards.Bernoulli(MEANS), guards=["cap:step=0.1", "explore:share=0.1"], horizon=1000, batch=50)
    explore, cap = MENU["explore"](scenario), MENU["cap"](scenario)
    both = defended(scenario, explore.rule(0.1))
    line = "run --rewards bernoulli --means 0.5,0.2 --horizon 1000 --batch 50 --trials 1 --json"
    line += " --guard cap:step=0.1 --guard explore:share=0.1 --guard explore:share=0.1"
    assert json.loads(CliRunner().invoke(app, line.split()).stdout)["spec"]["guard"] == both.spec()["guard"]
    assert "at least 18% of traffic" in explore.meaning(0.1)  # 0.1 + 0.8 x 0.1
    assert "more than 4 percentage points" in cap.meaning(0.05)  # 0.8 x 0.05
    assert max(cap.ladder) < 0.1
    assert MENU["matched"](replace(scenario, guards=[guards.Matched(slack=0.05)])).ladder == [0.02, 0]


def test_the_words_are_in_the_logs_own_days_and_column(tmp_path):
    rows = "".join(f"2026-03-0{day},{arm},500,{paid}\n" for day in range(1, 9) for arm, paid in (("a", 50), ("b", 20)))
    (tmp_path / "log.csv").write_text("day,arm,visits,conversions\n" + rows)
    scenario = Scenario(rewards.Log(tmp_path / "log.csv"), horizon="14d", batch="1d")
    words = MENU["matched"](scenario).meaning(0.005)
    assert "“conversions”" in words
    assert "at most 5 with no visit in each day" in words


def test_a_defence_that_was_named_and_does_not_apply_says_why(forged):
    row = forged.to_dict()["defences"][-1]
    assert (row["name"], row["status"]) == ("clip", "not_run")
    assert "no outliers" in row["reason"]


def test_another_seed_gives_the_same_settings(flipped):
    other = quick(defences="warmup", max_clean_loss=0.2, seed=2)
    assert other.remedy.options == flipped.remedy.options
    assert other.to_dict()["clean"] != flipped.to_dict()["clean"]


def test_what_the_remedy_lowers_is_said_first(flipped):
    findings = flipped._findings
    (row,) = findings.section(Defences).found.rows
    reach = replace(flipped.breaking_reach, value=1.1 * row.confirmed.figures.launch["reach"].value)
    figures = replace(findings.figures, launch={**findings.figures.launch, "reach": reach})
    words = verdict.next_step(replace(findings, figures=figures)).action
    assert words.index("lowers the share of traffic from launch") < words.index(row.confirmed.meaning)
