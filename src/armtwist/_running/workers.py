"""The two kinds of worker, which play trials on one thread: compiled, and plain Python."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

import numpy as np

from .._base.arrays import Ints
from .._base.errors import BadInput, RuleFailed, describe
from .._engines.batch import Batch
from .._engines.contextual import ContextualStep
from .._engines.engine import ROUND, STOP, Engine
from .._engines.leap import Leap
from .._engines.records import Records
from .._engines.step import Step
from .._engines.stride import Stride
from .._machine.compiled import CompilerError, Twin, is_ours, restore
from .._machine.random import trial_key
from .._scenario.scenario import Scenario
from ..rewards._source import Sampler

#: Plays a range of trials into the records.
Worker = Callable[[range], None]

MAX_STATE_BYTES = 4 * 10**9
_HINTS = {
    "attribute 'means'": "To know the true means, declare knows_means = True.",
    "Unknown attribute": "Compiled rules see only numbers and NumPy arrays, made in setup(): no lists or dicts.",
    "from none|NoneType": "A method must return its number on every path.",
}
_COMPILED: dict[str, type[Engine]] = {"step": Step, "leap": Leap, "stride": Stride, "batch": Batch}


def compiled_worker(engine: str, scenario: Scenario, records: Records, counters: Ints) -> Worker:
    """Set up a compiled engine, which is put back to its first state before each trial."""
    cls = ContextualStep if scenario.rewards._contexts else _COMPILED[engine]
    with _blaming_rules(scenario, counters):
        started = cls(scenario, records, counters, np.zeros(1, np.int64))
        twin = Twin(started, started.calls)
    if twin.nbytes > MAX_STATE_BYTES and (needed := twin.nbytes - records.nbytes) > MAX_STATE_BYTES:
        raise BadInput(
            f"Each worker would need {needed / 1e9:,.1f} GB, over the limit of {MAX_STATE_BYTES / 1e9:g} GB. "
            "Use a shorter horizon, or a smaller batch or delay."
        )
    snapshot = twin.snapshot()

    def play(trials: range) -> None:
        with _blaming_rules(scenario, counters):
            twin.play_trials(trials.start, trials.stop, snapshot)

    return play


def python_worker(scenario: Scenario, records: Records, counters: Ints) -> Worker:
    """Set up the `python` engine, which makes its players anew for each trial. Only the sampler is compiled."""
    cls, key = ContextualStep if scenario.rewards._contexts else Step, np.zeros(1, np.int64)
    sampler = cast(Sampler, Twin(scenario.world.rewards._sampler(key), Step.calls))
    snapshot = cast(Twin, sampler).snapshot()

    def play(trials: range) -> None:
        for trial in trials:
            if counters[STOP]:
                return
            restore(snapshot)
            key[0] = trial_key(scenario.seed, trial)
            with (
                _blaming_rules(scenario, counters),
                np.errstate(all="ignore"),
            ):  # Overflow as compiled code does.
                cls(scenario, records, counters, key, sampler).play_trial(trial)

    return play


@contextmanager
def _blaming_rules(scenario: Scenario, counters: Ints) -> Iterator[None]:
    """Turn the failures of users' rules into messages. Our own stay the bugs that they are."""
    try:
        yield
    except (BadInput, MemoryError):
        raise
    except RuleFailed as error:
        raise BadInput(f"In round {counters[ROUND] + 1}, {error}.") from error.__cause__
    except (Exception, SystemExit) as error:
        players = (scenario.learner, *scenario.attacks, *scenario.guards, scenario.rewards)
        if not (theirs := " or ".join(str(player) for player in players if not is_ours(type(player)))):
            raise
        hint = next((f" {hint}" for sign, hint in _HINTS.items() if re.search(sign, str(error))), "")
        if isinstance(error, CompilerError):
            raise BadInput(
                f"Numba cannot compile {theirs}: {_gist(error)}.{hint} Fix the rule, or use --engine python."
            ) from error
        raise BadInput(f"In round {counters[ROUND] + 1}, {theirs} raised {describe(error)}.{hint}") from error


def _gist(error: BaseException) -> str:
    """Pick the cause and the line of code out of Numba's long report."""
    lines = re.sub(r"\x1b\[[0-9;]*m", "", str(error)).splitlines()
    cause = next((line for line in lines if line.strip() and not line.startswith(("Failed in", "- Res"))), "")
    place = next((line.rstrip(":") for line in lines if line.startswith("File ")), "")
    return " in ".join(filter(None, (cause.strip().rstrip("."), place)))
