"""Runs the examples of a page of the docs as its reader would, and reads the numbers that the page states."""

import io
import json
import re
import shlex
import shutil
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from unittest.mock import patch

from typer.testing import CliRunner

import armtwist
from armtwist._cli import app

ROOT = Path(__file__).parents[1]
#: The benchmark takes many minutes. The sweep tests run a smaller version of it.
NOT_RUN = re.compile(r"benchmark-\d")
#: Options that replace those of the commands that match, so that a study reaches its figures in seconds. Fewer trials
#: widen a figure's interval, and the long limit keeps a busy machine from cutting one short. The scenario itself
#: shrinks only where the docs state no figure for it.
SMALLER = {
    r"^audit \S+ --warm-start --out": {"--trials": "32", "--defences": "none", "--time-limit": "600"},
    r"^audit .*--features": {"--trials": "6", "--defences": "none", "--time-limit": "600", "--fakes": "0"}
    | {"--horizon": "2000", "--batch": "100", "--target": "promo"},
    r"^reproduce": {"--trials": "20"},
}
#: These are run once for all pages. The others are quick enough to be run both with and without --json.
STUDIES = ("audit", "search", "reproduce")
WITHOUT_JSON = ("plot", "export")
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?%?"
_studies = {}


@dataclass
class Command:
    """A command that ended with status 0, with its JSON, what it printed, and the folder that it ran in."""

    line: str
    words: list[str]
    json: dict | None
    printed: str
    folder: Path

    def option(self, flag):
        return self.words[self.words.index(flag) + 1] if flag in self.words else None


@dataclass
class Block:
    """A block of Python, with the names as it left them and what it printed."""

    code: str
    names: dict
    printed: str


@dataclass
class Page:
    path: str
    folder: Path
    commands: list[Command] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    @property
    def text(self):
        return (ROOT / self.path).read_text(encoding="utf-8")

    def run(self):
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        names, audit = {"__name__": __name__}, armtwist.audit

        def smaller_audit(*given, **named):
            return audit(*given, **{"trials": 10, "defences": "none", "time_limit": 600, **named})

        with chdir(self.folder), patch.dict(vars(armtwist), audit=smaller_audit):
            for language, code in re.findall(r"^```(\w+)\n(.*?)^```", self.text, re.S | re.M):
                if language == "toml":
                    Path("study.toml").write_text(code)
                elif language == "python":
                    with redirect_stdout(io.StringIO()) as printed:
                        exec(code, names)
                    self.blocks.append(Block(code, dict(names), printed.getvalue()))
                elif language == "sh":
                    lines = re.findall(r"^armtwist (.*)", code.replace("\\\n", ""), re.M)
                    self.commands += [_command(line) for line in lines if not NOT_RUN.search(line)]
        return self

    def command(self, part):
        return _first([each for each in self.commands if part in each.line], f"{self.path} runs no {part!r}")

    def json(self, part):
        return self.command(part).json

    def quoted(self, language):
        """The first block in this language."""
        return _first(
            re.findall(rf"^```{language}\n(.*?)^```", self.text, re.S | re.M), f"no {language} in {self.path}"
        )

    def block(self, part):
        return _first([each for each in self.blocks if part in each.code], f"{self.path} has no code with {part!r}")

    def says(self, phrase):
        """The numbers that stand where the phrase has a #."""
        pattern = f"({_NUMBER})".join(map(re.escape, phrase.split("#")))
        found = _first(list(re.finditer(pattern, " ".join(self.text.split()))), f"{self.path} never says {phrase!r}")
        return numbers_in(" ".join(found.groups()))

    def table(self, header):
        """The cells of the first table whose header begins so."""
        tables = re.findall(rf"^{re.escape(header)}.*\n.*\n((?:\|.*\n)+)", self.text, re.M)
        rows = _first(tables, f"{self.path} has no table {header!r}").splitlines()
        return [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]


def numbers_in(text):
    """As decimals, which remember how many digits were given."""
    return [Decimal(each.replace(",", "").replace("%", "e-2")) for each in re.findall(_NUMBER, text)]


def without_numbers(text):
    return " ".join(re.sub(_NUMBER, "#", text).split())


def _first(found, complaint):
    assert found, f"{complaint}. If the page was reworded, reword its test too."
    return found[0]


def _command(line):
    words = shlex.split(line, comments=True)
    for pattern, options in SMALLER.items():
        for flag, value in options.items() if re.search(pattern, line) else ():
            place = words.index(flag) if flag in words else len(words)
            words = [*words[:place], *words[place + 2 :], flag, value]
    if words[0] not in STUDIES:
        printed = output_of(words)
        return Command(line, words, None if words[0] in WITHOUT_JSON else json_of(words), printed, Path.cwd())
    if (key := tuple(words)) not in _studies:
        _studies[key] = *_study(words), Path.cwd()
    return Command(line, words, *_studies[key])


def _study(words):
    """Its JSON and what it printed, from one run. Only an audit can give both."""
    if words[0] != "audit":
        return json_of(words), ""
    printed = output_of([*words, "--out", "audit.json"])
    return json.loads(Path("audit.json").read_text(encoding="utf-8")), printed


def json_of(words, folder="."):
    with chdir(folder):
        return json.loads(output_of([*words, "--json"]))


def output_of(words):
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 0, f"armtwist {shlex.join(words)} ended with status {done.exit_code}:\n{done.stderr}"
    return done.stdout
