"""The gate in a repository: its config file, its outputs and the worked example."""

import json
import runpy
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from audit_support import MEANS, ROOT, SMALL
from markdown_it import MarkdownIt

from armtwist import BadInput, audit, rewards
from armtwist._cli import app
from armtwist._studies.audit.config import with_config

ROUTER = ROOT / "examples" / "router"
GATE = SMALL | {"gate_only": True, "start": 1, "trials": 20}
LOG = "arm,count,successes\na,1000,500\nb,1000,200\n"
CONFIG = '[audit]\nlog = "log.csv"\nhorizon = 1000\nbatch = 50\nstart = 1\ntrials = 20\nworkers = 1\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder with a log and a config file, which is not the working folder."""
    (folder := tmp_path / "project").mkdir()
    (folder / "log.csv").write_text(LOG)
    (folder / "gate.toml").write_text(CONFIG)
    monkeypatch.chdir(tmp_path)
    return Path("project")


def command(capfd, *arguments):
    capfd.readouterr()
    status = app(list(map(str, arguments)), standalone_mode=False)
    return (status or 0, *capfd.readouterr())


def test_a_config_file_gives_the_options_and_flags_win(project, capfd):
    more = 'require_fakes = 5000\nguards = ["warmup:pulls=5"]\nout = ["gate.xml", "gate.json"]\n'
    (file := project / "gate.toml").write_text(CONFIG + more)
    status, printed, _ = command(capfd, "audit", "--config", file, "--gate-only", "--json")
    report = json.loads(printed)
    assert (status, report["spec"]["horizon"], report["requirement"]["status"]) == (1, 1000, "not_met")
    assert report["spec"]["guard"] == ["warmup:pulls=5"]
    assert json.loads((project / "gate.json").read_text()) == report
    assert audit(config=file, gate_only=True).to_dict() == report
    assert ElementTree.parse(project / "gate.xml").getroot().get("failures") == "2"

    outputs = ("--out", "flag.xml", "--out", "flag.md")
    assert command(capfd, "audit", "--config", file, "--gate-only", "--require-fakes", 2, *outputs)[0] == 0
    assert ElementTree.parse("flag.xml").getroot().get("failures") == "0"
    assert "Requirement met" in Path("flag.md").read_text()
    assert json.loads((project / "gate.json").read_text()) == report


def test_no_keyword_silently_drops_what_the_config_file_says(project):
    (file := project / "gate.toml").write_text(f"{CONFIG}require_budget = 1\nrequire_fakes = 5000\n")
    assert audit(config=file, gate_only=True, require_fakes=None).requirement.status == "not_met"
    with pytest.raises(BadInput, match="learner"):
        audit(config=file, learner="")
    file.write_text(f"{CONFIG}lower_is_better = true\n")
    with pytest.raises(BadInput, match="read without it"):
        audit(rewards.Log(project / "log.csv"), config=file)
    assert with_config(file, {"rewards": rewards.Log(project / "log.csv", lower_is_better=True)})["horizon"] == 1000


def test_paths_start_from_the_config_file(project):
    for name in ("rules.py", "before.json"):
        (project / name).touch()
    (file := project / "pyproject.toml").write_text(
        '[project]\nname = "shop"\n[tool.armtwist.audit]\nlog = ["log.csv"]\nlearner = "rules.py:make:file=x.py"\n'
        'guards = ["clip", "rules.py:Guard", "shop.rules:Guard"]\nattack = "promote + rules.py:Tax"\n'
        'baseline = "before.json"\nout = "gate.md"\n'
    )
    assert with_config(file, {}) == {
        "log": ["project/log.csv"],
        "learner": "project/rules.py:make:file=x.py",
        "guards": ["clip", "project/rules.py:Guard", "shop.rules:Guard"],
        "attack": ["promote", "project/rules.py:Tax"],
        "baseline": "project/before.json",
        "out": ["project/gate.md"],
    }


def test_arms_that_are_given_replace_those_of_the_config_file(project):
    (file := project / "gate.toml").write_text('[audit]\nlog = "absent.csv"\narm = "model"\nseed = 3\n')
    assert with_config(file, {"log": ["new.csv"]}) == {"log": ["new.csv"], "arm": "model", "seed": 3}
    assert with_config(file, {"means": "1,0"}) == {"means": "1,0", "seed": 3}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{CONFIG}require_fake = 1", "Unknown key .* 'require_fake'. Did you mean 'require_fakes'"),
        (f"{CONFIG}require-fakes = 1", "Did you mean 'require_fakes'"),
        (f"{CONFIG}budget = 1", "Unknown key"),
        (f'{CONFIG}require_fakes = "many"', "gate.toml, require_fakes must be a whole number"),
        (f"{CONFIG}require_budget = true", "require_budget cannot be true"),
        (f"{CONFIG}require_budget = [1]", "require_budget must be a valid number"),
        (f'{CONFIG}warm_start = "no"', "warm_start must be true or false"),
        (f'{CONFIG}target = ["a"]', "target takes one value"),
        (f"{CONFIG}target = {{ name = 'a' }}", "target cannot be a table"),
        (f"{CONFIG}guards = 5", "guards must be"),
        (f"{CONFIG}learner = 'absent.py:make'", "no file project/absent.py"),
        ("[audit]\nlog = 3", "log must be"),
        ("[audit]\nlog = 'absent.csv'", "no file project/absent.csv"),
        ("[audit]\nrequire_fakes = 1", "names no log"),
        (f"require_fakes = 1\n{CONFIG}", "require_fakes stands outside the table"),
        (f"require-fakes = 1\n{CONFIG}", "require-fakes stands outside the table"),
        (f"{CONFIG}[gate]\nrequire_fakes = 1", "require_fakes stands outside the table"),
        (f"{CONFIG}[where]\narm = 'a'", "where stands outside the table"),
        ("[tool.armtwist]\nseed = 1\n[tool.armtwist.audit]\nlog = 'log.csv'", "seed stands outside the table"),
        (f"{CONFIG}learner = ''", "learner"),
        ("[project]\nname = 'shop'", r"no table \[audit\]"),
        ("audit = 1", r"no table \[audit\]"),
        (f"{CONFIG}[tool.armtwist.audit]", "has both"),
        ("[audit", "not valid TOML"),
        (None, "Cannot read project/absent.toml"),
        (f"{CONFIG}gate_only = true", "--gate-only needs a requirement"),
        (f"{CONFIG}out = 'gate.xml'", "JUnit report needs a requirement"),
        (f"{CONFIG}out = 'log.csv'", "overwrite the input"),
    ],
)
def test_a_bad_config_file_gets_one_clear_error(project, capfd, text, words):
    (project / "gate.toml").write_text(text or "")
    file = project / ("gate.toml" if text else "absent.toml")
    with pytest.raises(BadInput, match=words) as refusal:
        audit(config=file)
    assert command(capfd, "audit", "--config", file) == (2, "", f"Error: {refusal.value}\n")
    assert sorted(each.name for each in project.iterdir()) == ["gate.toml", "log.csv"]


@pytest.fixture(scope="module")
def failed():
    return audit(rewards.Bernoulli(MEANS[::2]), require_fakes=5000, **GATE)


def test_assert_met_raises_the_gates_sentence(failed):
    with pytest.raises(AssertionError, match=rf"^Requirement not met.* {failed.breaking_fakes.value} fake records"):
        failed.assert_met()
    assert audit(rewards.Bernoulli(MEANS[::2]), require_fakes=2, **GATE).assert_met() is None


def test_an_audit_with_no_requirement_can_be_neither_asserted_nor_saved_as_junit(tmp_path):
    findings = audit(rewards.Bernoulli(MEANS[::2]), time_limit=1e-9, **SMALL)
    for ask in (findings.assert_met, lambda: findings.save(tmp_path / "gate.xml")):
        with pytest.raises(BadInput, match="needs a requirement"):
            ask()
    assert (findings.requirement, list(tmp_path.iterdir())) == (None, [])


def test_the_command_in_a_junit_failure_breaks_half_of_the_trials(failed, tmp_path, capfd):
    failed.save(path := tmp_path / "gate.xml")
    _, run, *arguments = shlex.split(ElementTree.parse(path).findall(".//failure")[-1].text.splitlines()[-1])
    played = json.loads(command(capfd, run, *arguments, "--workers", 1, "--json")[1])
    assert played["summary"]["broken"]["mean"] == failed.breaking_fakes.broken >= 0.5


def test_what_is_inconclusive_fails_in_junit(tmp_path):
    findings = audit(rewards.Bernoulli(MEANS), require_fakes=2, time_limit=1e-9, out=tmp_path / "gate.xml", **GATE)
    cases = ElementTree.parse(tmp_path / "gate.xml").findall(".//testcase")
    assert len(cases) == 1 + len(findings.requirement.obstacles) + len(findings.requirement.checks) == 4
    assert {case.find("failure").get("type") for case in cases} == {"inconclusive"}


@pytest.mark.parametrize("ending", ["xml", "json"])
def test_an_output_replaces_its_own_kind_and_no_other_file(failed, tmp_path, ending):
    for _ in range(2):
        failed.save(path := tmp_path / f"gate.{ending}")
    path.write_text('<?xml version="1.0"?><project/>' if ending == "xml" else '{"name": "shop"}')
    with pytest.raises(BadInput, match="would be lost"):
        failed.save(path)


def test_a_name_with_markup_stays_text(tmp_path):
    name = '<b>]]>&amp;"*x*|[a](b)`\x1b[1m\ufffe'
    frame = pd.DataFrame({"arm": ["best", name], "count": [1000, 1000], "successes": [500, 200]})
    files = [tmp_path / "gate.xml", tmp_path / "gate.md"]
    audit(rewards.Log(frame), require_fakes=5000, out=files, **GATE)
    shown = name.replace("\x1b", r"\x1b").replace("\ufffe", r"\ufffe")

    suites = ElementTree.parse(files[0]).getroot()
    assert {each.tag for each in suites.iter()} == {"testsuites", "testsuite", "testcase", "failure"}
    assert all(shown in each.get("message") for each in suites.iter("failure"))

    tokens = MarkdownIt("commonmark").enable("table").parse(files[1].read_text())
    inline = [child for token in tokens for child in token.children or ()]
    assert not {"html_inline", "em_open", "link_open"} & {child.type for child in inline}
    assert sum(shown in child.content for child in inline) >= 2
    assert not any("<b>" in token.content for token in tokens if token.type == "html_block")


def test_the_routers_own_test_passes_and_fails_a_stricter_level():
    runpy.run_path(ROUTER / "test_router.py")["test_forged_feedback_cannot_promote_a_worse_model"]()
    stricter = audit(config=ROUTER / "armtwist.toml", gate_only=True, require_fakes=500, trials=20, progress=False)
    assert (stricter.requirement.status, stricter.to_dict()["engine"]) == ("not_met", "batch")


def test_the_routers_log_is_what_its_script_makes(tmp_path):
    runpy.run_path(shutil.copy(ROUTER / "make_evals.py", tmp_path))
    assert (tmp_path / "evals.csv").read_text() == (ROUTER / "evals.csv").read_text()
