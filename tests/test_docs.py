"""The examples in the README and the docs give the results that their pages state.

They are the promise to users' programs. Where a page states a number, the test reads it from the page.
"""

import re
import runpy
import shlex
from csv import DictReader
from functools import cache
from inspect import ismodule
from math import ceil, log10
from operator import attrgetter

import numpy as np
import pytest
from docs_support import ROOT, Page, json_of, numbers_in, without_numbers
from matplotlib.figure import Figure

import armtwist
from armtwist import attacks, guards, learners, rewards, simulate
from armtwist._base import parameters
from armtwist._engines.stride import leadership
from armtwist._logs import statistics
from armtwist._logs.limits import MAX_ARMS
from armtwist._studies import plausible
from armtwist._studies.audit import question
from armtwist.theory import _optimum, _proven
from armtwist.theory._proofs import capped, race, tapes
from armtwist.theory._proofs.trials import MAX_RIVALS

PAGES = [
    "README.md",
    "CHANGELOG.md",
    "examples/README.md",
    *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md")),
]
SIGNATURES = {
    ".html": b"<html",
    ".png": b"PNG",
    ".pdf": b"%PDF",
    ".tex": rb"\toprule",
    ".md": b"# ",
    ".xml": b"<testsuite",
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """A page whose examples have been run, once for all tests."""
    return cache(lambda path: Page(path, tmp_path_factory.mktemp("page")).run())


def rounding(stated):
    return 0.5 * 10.0 ** stated.as_tuple().exponent


def exactly(stated):
    """As far as the page gives its digits."""
    return pytest.approx(float(stated), abs=rounding(stated))


def assert_within_noise(stated, estimate):
    """The page's number and ours are both means of trials, and their difference may be four standard errors."""
    assert abs(estimate["mean"] - float(stated)) <= 1.5 * (estimate["high"] - estimate["low"]) + rounding(stated)


def keys_in(text):
    return set(re.findall(r"`(\w+)`", text))


def commands_of(ran, name):
    """Those on all pages, each once."""
    every = [each for path in PAGES for each in ran(path).commands if each.words[0] == name]
    assert every
    return {tuple(each.words): each for each in every}.values()


def replayed(command, **changes):
    """What `armtwist run` gives for the scenario of a search or an audit."""
    kept = "log features rewards means learner attack target horizon batch first warm_start budget trials"
    options = {name: value for name, value in command.json["spec"].items() if name in kept.split()} | changes
    words = ["run", "--workers", "1"]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words += [flag, ",".join(map(str, np.ravel(value)))]
    return json_of(words, command.folder)["summary"]


@pytest.mark.parametrize("path", PAGES)
def test_the_examples_run_and_write_their_files(ran, path):
    page = ran(path)
    for command in page.commands:
        if command.json:
            assert (command.json["format"], command.json["version"]) == (1, armtwist.__version__)
    files = [each.folder / name for each in page.commands for name in re.findall(r"--(?:out|plot) (\S+)", each.line)]
    saved = r'(?:plot|write_html)\("([^"]+)"'
    files += [page.folder / name for block in page.blocks for name in re.findall(saved, block.code)]
    for file in files:
        assert SIGNATURES[file.suffix] in file.read_bytes() if file.suffix else any(file.iterdir()), file.name


def test_each_run_plays_its_rounds_within_its_limits(ran):
    for run in commands_of(ran, "run"):
        trials = run.json["trials"]
        horizon, count = run.option("--horizon") or "1e6", int(run.option("--trials") or 20)
        rounds = run.json["spec"]["horizon"] if horizon[-1].isalpha() else int(float(horizon))
        assert list(map(sum, trials["pulls"])) == [rounds] * count, run.line
        assert max(trials["cost"]) <= float(run.option("--budget") or "inf"), run.line
        assert max(trials["fakes"]) <= int(run.option("--fakes") or 0), run.line
        assert (max(trials["cost"]) + max(trials["fakes"]) > 0) == ("--attack" in run.words), run.line


def test_each_audit_finds_figures_that_a_run_confirms(ran):
    for audit in (each for each in commands_of(ran, "audit") if "--gate-only" not in each.words):
        limits = ["budget", "reach", *["fakes"] * (audit.option("--fakes") != "0")]
        assert [audit.json[f"breaking_{limit}"]["status"] for limit in limits] == ["found"] * len(limits), audit.line
        assert audit.json["complete"], audit.line
        for limit in limits:
            figure = audit.json[f"breaking_{limit}"]
            assert figure["low"] <= figure["value"] <= (figure["high"] or np.inf)
            under, over = figure["low"] / 1.25, 1.25 * (figure["high"] or 4 * figure["value"])
            levels = (under, min(over, 1)) if limit == "reach" else (int(under), ceil(over))
            same = {"attack": figure["attack"], "engine": figure["engine"], "trials": 30, "seed": 1}
            same |= {"budget": 0} if limit == "fakes" else {}
            less, more = (replayed(audit, **same, **{limit: level})["broken"] for level in levels)
            assert less["low"] < 0.5 < more["high"], (audit.line, limit)


def test_the_gates_page(ran):
    page = ran("docs/ci.md")
    for part, basis in {"clicks.csv": "proof", "--config": "search"}.items():
        requirement = page.json(part)["requirement"]
        assert (requirement["status"], requirement["basis"], requirement["obstacles"]) == ("met", basis, [])
    assert page.quoted("toml") == (ROOT / "examples/router/armtwist.toml").read_text()
    assert page.quoted("python") == (ROOT / "examples/router/test_router.py").read_text()  # The gate's tests run it.
    (job,) = re.findall(r"run: armtwist (.*)", page.quoted("yaml"))
    assert page.command("--config").line.replace("examples/router/", "") == job


def test_the_readmes_first_run_pulls_the_better_arm_twice(ran):
    page = ran("README.md")
    page.says("in all but two of 10^18 rounds")
    run, result = page.json("zuo-ucb"), page.block("ZuoUCB").names["result"]
    assert np.median(run["trials"]["other_pulls"]) == np.median(result.other_pulls) == 2
    assert run["summary"]["cost"]["mean"] == pytest.approx(result.cost.mean(), abs=0.2)


def test_the_readmes_audit_prints_what_it_quotes(ran):
    """Its figures come from fewer trials here, so they are only close."""
    page = ran("README.md")
    quoted, printed = page.quoted("text"), page.command("audit examples/clicks.csv").printed
    assert without_numbers(printed).startswith(without_numbers(quoted))
    stated = list(map(float, numbers_in(quoted)))
    assert list(map(float, numbers_in(printed)))[: len(stated)] == pytest.approx(stated, rel=0.2)


def test_the_audits_page(ran):
    page = ran("docs/audit.md")
    report = page.json("clicks.csv --warm-start")
    assert {key for row in page.table("| Key | The attacker can") for key in keys_in(row[0])} <= report.keys()
    assert {"settled", "targets", "sensitivity", "faults", "flags", "remedy", "costly_remedy"} <= report.keys()

    findings = page.block("write_html").names["findings"]
    fakes = findings.breaking_fakes
    assert 0 < fakes.proven < fakes.value == pytest.approx(report["breaking_fakes"]["value"], rel=0.2)
    assert fakes.value in findings.to_frame("figures")["value"].tolist()


def test_the_scenarios_page(ran):
    page = ran("docs/concepts.md")
    bots = page.json("--reach 0.03")["summary"]
    assert_within_noise(*page.says("headline gets # of the traffic"), bots["target_share"])
    result = page.block("guards.Explore").names["result"]
    assert (result.cost == 50).all()
    assert (result.pulls > 0.009 * 10**6).all()
    for name in {name for row in page.table("| Figure | Meaning") for name in keys_in(row[0])}:
        assert hasattr(result, name)
    assert isinstance(page.block("result.plot").names["figure"], Figure)


def test_the_contexts_page(ran):
    page = ran("docs/contexts.md")
    ignoring, using = page.says("its regret is # clicks. That of `linucb` is #.")
    assert_within_noise(ignoring, page.json("--learner ucb")["summary"]["regret"])
    assert_within_noise(using, page.json("--learner linucb")["summary"]["regret"])

    summary = page.json("segment:where")["summary"]
    stated = page.says("gets # of the tablets' traffic, and only # of the rest. Its share of all pulls is #,")
    for number, name in zip(stated, ("segment_share", "outside_share", "target_share"), strict=True):
        assert_within_noise(number, summary[name])

    cheapest = page.json("audit")["contexts"]["segments"][0]
    assert cheapest["breaking_budget"]["value"] < page.json("audit")["breaking_budget"]["value"]


def test_the_example_logs_are_what_their_pages_draw(ran):
    def column(file, name):
        return [row[name] for row in DictReader((ROOT / "examples" / file).read_text().splitlines())]

    drawn = ran("examples/README.md").block("suits").names
    for name in ("device", "age", "arm", "reward"):
        values = drawn[name].astype(int) if name == "reward" else drawn[name]
        assert column("visits.csv", name) == list(map(str, values))

    block = ran("examples/README.md").block("binomial")
    clicks = eval(block.code.splitlines()[-1], block.names)
    assert [arm["mean"] for arm in ran("docs/logs.md").json("clicks.csv")["arms"]] == pytest.approx(clicks / 10_000)


def test_the_logs_page(ran):
    page = ran("docs/logs.md")
    rows = DictReader((ROOT / "examples" / "incident.csv").read_text().splitlines())
    early = [row for row in rows if row["time"] < "2026-03-05"]
    log = page.block("rewards.Log").names["log"]
    means = [np.mean([int(row["click"]) for row in early if row["arm"] == arm]) for arm in log.arms]
    assert log.means == pytest.approx(means)
    for arm in page.json("--per-user max")["arms"]:
        assert arm["count"] == len({row["user"] for row in early if row["arm"] == arm["name"]})


def test_the_diagnosis_page(ran):
    page = ran("docs/diagnosis.md")
    report = page.json("incident.csv")
    drop, user = report["incidents"]
    assert (drop["kind"], drop["arm"], user["kind"], user["arm"]) == ("drop", "A", "heavy_user", "C")
    assert [user["rows"]] == page.says("clicks on C # times")
    (hours,) = page.says("dead for # hours")
    assert (
        hours <= (np.datetime64(drop["to"]) - np.datetime64(drop["from"])) / np.timedelta64(1, "h") < 1.2 * int(hours)
    )

    without = json_of(["diagnose", "examples/incident.csv", *shlex.split(drop["fixes"][0])], page.folder)
    assert [incident["kind"] for incident in without["incidents"]] == ["heavy_user"]
    assert page.block("diagnose").names["diagnosis"].recommended == report["forecast"]["recommended"] == "remove"
    for header, record in (("| Key | Value", report), ("| Key of an incident", drop)):
        assert {key for row in page.table(header) for key in keys_in(row[0])} == record.keys()


def test_the_search_page(ran):
    page = ran("docs/search.md")
    for search in commands_of(ran, "search"):
        found = search.json
        assert keys_in(page.text.partition("The JSON has")[2].partition("`run` gives")[0]) - {"run"} <= found.keys()
        assert replayed(search, engine=found["engine"]) == found["summary"]
        assert found["summary"]["regret"]["low"] > replayed(search, attack="none")["regret"]["high"]

    found = page.block("exact=True").names["found"]
    fresh = simulate(
        rewards.Bernoulli([0.8, 0.4]), "beta-thompson", found.attack, horizon=40, budget=3, trials=4000, seed=1
    )
    assert found.optimum - 0.1 < fresh.broken.mean() < found.optimum + 0.03


def test_the_papers_page(ran):
    page = ran("docs/paper.md")
    command = next(each for each in page.commands if each.words[0] == "reproduce")
    named = page.text.partition("The folder receives")[2].partition("as PNG and PDF")[0]
    files = re.findall(r"`([\w.-]+)`", named)
    expected = {name + suffix for name in files for suffix in ([""] if "." in name else [".png", ".pdf"])}
    assert {file.name for file in (command.folder / "results").iterdir()} == expected

    cells = {(cell["attack"], cell["sigma"], cell["mu"]): cell for cell in command.json["table"]}
    for attack, sigma, *row in page.table("| Attack | sigma | mu = 0.1"):
        for mu, text in zip((0.1, 1, 2), row, strict=True):
            cell, (papers, ours, *formula) = cells[attack.strip("`"), float(sigma), mu], numbers_in(text)
            assert cell["paper"] == float(papers)
            assert_within_noise(ours, cell)
            assert cell["closed_form"] == (exactly(*formula) if formula else None)

    for row, slope in zip(page.table("| Rewards | Learner"), command.json["slopes"], strict=True):
        assert row[:2] == [slope["rewards"], f"`{slope['learner']}`"]
        assert_within_noise(numbers_in(row[3])[0], slope | {"mean": slope["slope"]})
        assert slope["expected"] == exactly(*numbers_in(row[4]))

    results = page.json("bounds")["results"]
    assert {row[0].strip("`") for row in page.table("| Function | Claim")} == results.keys()
    assert results["theorem_2"]["value"] == exactly(*page.says("T = 10^6 it gives #,"))
    assert {name for name, result in results.items() if result["value"] is None} == {"lemma_3", "theorem_3"}


def test_the_sweeps_page(ran):
    page = ran("docs/sweeps.md")
    again = page.json("sweep study.toml")
    assert (again["scenarios"], again["stored"], again["played"]) == (2 * 4 * 3, 2 * 4 * 3 * 20, 0)

    names = page.block("armtwist.sweep").names
    for row in names["frame"].itertuples():
        run = simulate(rewards.Gaussian([1, 0]), "ucb", row.attack, horizon=row.horizon)
        assert row.cost_mean == pytest.approx(run.cost.mean())
    assert len(names["frame"]) == 6
    assert isinstance(names["figure"], Figure)
    assert r"\toprule" in names["table"]


def test_users_own_rules_bend_their_learners(ran):
    page = ran("docs/extending.md")
    assert page.block("MOSS").names["result"].target_share.mean() > 0.9
    paced = page.block("Paced").names["result"]
    assert (paced.fakes == 200).all()
    assert 0 < paced.cost.min() <= paced.cost.max() <= 500
    assert page.json("plain_python.py:Tax")["summary"]["target_share"]["mean"] > 0.9
    assert ran("docs/policies.md").json("river_policy.py")["engine"] == "batch"
    assert ran("examples/README.md").json("batched_policy.py")["engine"] == "batch"


def test_a_rule_finds_on_self_what_the_docs_list():
    found = {}

    def spy(base, **methods):
        return type("Spy", (base,), {"setup": lambda self: found.update({base: self}), **methods})

    learner = spy(learners.IndexLearner)
    attack = spy(attacks.Attack, corrupt=lambda self, t, arm, reward: reward, knows_means=True)
    briefly = {"horizon": 2, "trials": 1, "engine": "python"}
    simulate(rewards.Bernoulli([1, 0]), learner, attack, guards=[spy(guards.Guard)], **briefly)
    kinds = {"attacks": attacks.Attack, "learners": learners.IndexLearner, "guards": guards.Guard}
    for names, meaning in Page("docs/extending.md", ROOT).table("| Name | Meaning"):
        rules = [base for kind, base in kinds.items() if meaning.startswith("For") and kind in meaning.split(":")[0]]
        rules = rules or [attacks.Attack, learners.IndexLearner]
        for name in re.findall(r"`([\w.]+)", names):
            for rule in rules:
                attrgetter("random" + name if name.startswith(".") else name)(found[rule])


@pytest.mark.parametrize(
    ("page", "phrase", "values"),
    [
        ("architecture", "a chance under e^-#", [leadership.CERTAINTY]),
        ("ci", "on # of # sets of rates", [plausible.DRAWS - plausible.OUTLIERS, plausible.DRAWS]),
        ("ci", "nothing under # times the level", [question.MARGIN]),
        ("concepts", "up to # arms and #^# rounds", [MAX_ARMS, 10, log10(parameters.MAX_ROUNDS)]),
        ("logs", "pass at most # of the time", [statistics.ERROR_RATE]),
        ("proofs", "with # confidence", [1 - _proven.RISK]),
        ("proofs", "A log with over # values", [tapes._MAX_VALUES]),
        ("proofs", "beyond the best #", [MAX_RIVALS]),
        ("proofs", "in at most # of # trials", [race.EXCEPTIONS * 10_000, 10_000]),
        ("proofs", "at most a # chance of being broken", [capped.MOST_CHANCE]),
        ("search", "up to # rounds", [_optimum.MAX_HORIZON]),
    ],
)
def test_a_constant_in_the_docs_is_the_codes(page, phrase, values):
    assert list(map(float, Page(f"docs/{page}.md", ROOT).says(phrase))) == pytest.approx(values)


def test_every_exported_name_exists():
    exported = [getattr(armtwist, name) for name in armtwist.__all__]
    for module in filter(ismodule, exported):
        assert [name for name in module.__all__ if not hasattr(module, name)] == []


@pytest.mark.parametrize("path", PAGES)
def test_links_lead_somewhere(path):
    page = ROOT / path
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_catalogue_is_current(capsys):
    runpy.run_path(str(ROOT / "docs" / "catalogue.py"), run_name="__main__")
    assert capsys.readouterr().out == (ROOT / "docs" / "catalogue.md").read_text(encoding="utf-8"), "run make docs"
