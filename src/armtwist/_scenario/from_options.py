"""From options, named as on the command line and in sweep files, to a scenario."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._base.errors import BadInput, unknown
from ..rewards import Bernoulli, Gaussian, Log, Rewards
from .scenario import Scenario

LOG_OPTIONS = ("arm", "reward", "count", "successes", "mean", "sd", "wide", "where", "missing")
REWARD_OPTIONS = ("means", "rewards", "sigma", "log", *LOG_OPTIONS)
SCENARIO_OPTIONS = tuple("guard" if name == "guards" else name for name in Scenario.defaults() if name != "rewards")


def given(options: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Those of the named options that were set."""
    return {name: options[name] for name in names if options.get(name) is not None and options[name] is not False}


def log_from(options: Mapping[str, Any]) -> Log:
    settings = given(options, LOG_OPTIONS)
    return Log(options["log"], **{**settings, "where": conditions(settings.get("where", {}))})


def conditions(where: Mapping[str, Any] | Sequence[str] | str) -> Mapping[str, Any]:
    """From values of `--where`."""
    if isinstance(where, Mapping):
        return where
    parsed = {}
    for condition in [where] if isinstance(where, str) else where:
        column, equals, value = str(condition).partition("=")
        if not equals or column in parsed:
            raise BadInput(f"Cannot use --where {condition}. Write --where COL=VALUE, once for each column.")
        parsed[column] = value
    return parsed


def rewards_from(options: Mapping[str, Any]) -> Rewards:
    options = given(options, REWARD_OPTIONS)
    if "log" in options:
        for name in given(options, ("means", "rewards", "sigma")):
            raise BadInput(f"A log gives the arms and their rewards, so --{name} cannot be used with one. Drop it.")
        return log_from(options)
    if "means" not in options:
        raise BadInput("Name the arms, with --means 1,0 or with a log.")
    for name in given(options, LOG_OPTIONS):
        raise BadInput(f"--{name} says how to read a log, and there is none. Drop it, or give a log and no --means.")
    family = str(options.pop("rewards", "gaussian")).lower()
    if family == "gaussian":
        return Gaussian(**options)
    if family != "bernoulli":
        raise unknown("kind of rewards", family, ["gaussian", "bernoulli"])
    if "sigma" in options:
        raise BadInput("Bernoulli rewards have no --sigma. To set a learner's, write --learner ucb:sigma=0.1.")
    return Bernoulli(**options)


def scenario_from(options: Mapping[str, Any], rewards: Rewards | None = None) -> Scenario:
    """Options that are None take their defaults, and those that shape no scenario are ignored."""
    settings = given(options, SCENARIO_OPTIONS)
    settings["guards"] = settings.pop("guard", ())
    return Scenario(rewards or rewards_from(options), **settings)
