"""Nothing public may be removed or changed: Python names and signatures, flags, JSON keys.

public_surface.txt has a line for each. After adding to the surface, record it with
`python tests/test_public_surface.py`, which removes no line.
"""

import inspect
import re
import tempfile
from operator import attrgetter
from pathlib import Path
from types import ModuleType

import numpy as np
import typer

import armtwist
from armtwist import rewards, theory
from armtwist._cli import app
from armtwist._scenario.catalogue import KINDS, built_in, entry
from armtwist._scenario.scenario import Scenario
from armtwist.attacks import Attack, ContextualAttack, PushDown
from armtwist.guards import Guard
from armtwist.learners import ContextualLearner, IndexLearner, Learner, LinearLearner, RandomizedLearner

CONTEXTUAL = (ContextualLearner, LinearLearner, ContextualAttack, rewards.Source)
RECORD = Path(__file__).with_name("public_surface.txt")


def parameters(name, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        where = f" at {position}" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"python {name}({each.name}{where}{default})"


def members(name, thing):
    for member in dir(thing):
        if not member.startswith("_") and not hasattr(tuple, member) and not hasattr(Exception, member):
            yield f"python {name}.{member}"


def python_names(module):
    for name in module.__all__:
        thing, path = getattr(module, name), f"{module.__name__}.{name}"
        yield f"python {path}"
        if isinstance(thing, ModuleType):
            yield from python_names(thing)
        elif inspect.isfunction(thing) or thing is rewards.Log or getattr(thing, "defaults", None):
            yield from parameters(path, thing)


def extension_points():
    """What the subclasses of users define, declare and read."""
    scenario = Scenario(rewards.Bernoulli([0.5, 0.2]), "ucb", "oracle", guards=["clip"])
    guard, attack = scenario.start_policy(np.zeros(1, np.int64)), scenario.start_attack(np.zeros(1, np.int64))
    shared = "n_arms horizon sigma delta low high random.uniform random.normal random.below random.gamma random.beta"
    for name, live, own in (
        ("learner", guard.inner, "seen.count seen.mean score"),
        ("attack", attack, "seen.count seen.mean target start batch delay means"),
        ("guard", guard, "inner.select"),
    ):
        for attribute in f"{shared} {own}".split():
            attrgetter(attribute)(live)
            yield f"python <live {name}>.{attribute}"
    for base in (Learner, IndexLearner, RandomizedLearner, Attack, PushDown, Guard, *CONTEXTUAL):
        yield from members(f"<{base.__name__}>", base)


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        yield from (f"command {name} {option}" for parameter in command.params for option in parameter.opts)


def keys(path, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"json {path}.{key}"
            yield from keys(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from keys(f"{path}[]", inner)


def results():
    """The attributes and the JSON of a small result of each kind."""
    arms, log = rewards.Gaussian([1, 0]), rewards.Log(RECORD.parents[1] / "examples" / "clicks.csv")
    options = {"horizon": 200, "batch": 20, "target": "D", "require_budget": 1, "attack": "outage", "time_limit": 900}
    options |= {"trials": 32, "defences": "warmup,explore", "max_clean_loss": 1}
    small = {"horizon": 20, "budget": 2, "exact": True, "time_limit": 4, "progress": False}
    found = {
        "run": armtwist.simulate(arms, horizon=100, detect=True, progress=False),
        "bounds": theory.bounds(arms),
        "audit": armtwist.audit(log, progress=False, **options),
        "search": armtwist.search(rewards.Bernoulli([0.8, 0.4]), "beta-thompson", **small),
        "diagnose": armtwist.diagnose(RECORD.parents[1] / "examples" / "incident.csv"),
        "reproduce": armtwist.reproduce(trials=20, progress=False),
    }
    for name, result in found.items():
        yield from members(f"<{name}>", result)
        yield from keys(name, result.to_dict())
    yield from members("<statement>", theory.certificate(arms))
    yield from members("<breaking>", found["audit"].breaking_budget)
    traced = armtwist.simulate(arms, horizon=9, trace=True)
    for name, value in (("curves", traced.curves), ("trace", traced.trace), ("estimate", traced.summary["cost"])):
        yield from members(f"<{name}>", value)
    yield from members("<log>", log)
    yield from keys("inspect", log.inspect())
    yield from keys(
        "list", {f"{kind}s": [entry(cls) | {"parameters": 0} for cls in built_in(kind).values()] for kind in KINDS}
    )
    yield from (f"{kind} {name}" for kind in KINDS for name in built_in(kind))
    with tempfile.TemporaryDirectory() as folder:
        yield from keys("sweep", armtwist.sweep({"grid": {"means": [1, 0], "learner": ["ucb", "exp3"]}}, folder))
        yield from members("<stored sweep>", armtwist.Sweep(folder))


def surface():
    return {
        re.sub(r" at 0x\w+", "", line) for line in (*python_names(armtwist), *extension_points(), *flags(), *results())
    }


def test_nothing_public_is_removed_and_all_of_it_is_recorded():
    recorded, present = set(RECORD.read_text().splitlines()), surface()
    assert recorded - present == set(), "removed or changed, which breaks users' programs"
    assert present - recorded == set(), "new: record it"


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in sorted({*surface(), *RECORD.read_text().splitlines()})))
