"""`audit`: from its keywords and its config file to a checked question, and from the findings to files."""

import os
from collections.abc import Sequence
from typing import Any

from ..._base.document import kind_of
from ..._base.errors import BadInput
from ..._base.files import PathLike, check_writable
from ..._logs import files_in
from ..._options import ScenarioOptions, accepts
from ..._options.audit import SET_BY_THE_AUDIT, AuditOptions
from ..._scenario.catalogue import Spec
from ..._scenario.from_options import rewards_from
from ..._scenario.scenario import Scenario
from ...rewards import Log, Rewards
from ..default_policy import default_learner
from .baseline import read_baseline
from .config import with_config
from .junit import JUNIT, is_junit
from .procedure import examine
from .question import NEEDS_A_GATE, Question
from .report import Audit

_SHAPING = ScenarioOptions.declared().keys() - AuditOptions.declared().keys()


@accepts(ScenarioOptions, AuditOptions, without=SET_BY_THE_AUDIT)
def audit(
    rewards: Rewards | None = None,
    learner: Spec | None = None,
    *,
    guards: Sequence[Spec] | None = None,
    config: PathLike | None = None,
    out: PathLike | Sequence[PathLike] | None = None,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Audit:
    """Find how little corruption bends a policy, what that and faults would cost, and which defence to set.

    A figure's `value` is the cheapest attack found. Where a proof covers the scenario, no attack can do it for less
    than its `proven`. With `require_budget`, `require_fakes` or a `baseline`, the result's `requirement.status` says
    whether they were met, for `target` or else for each arm that is clearly worse than the best.

    Args:
        rewards: A `rewards.Log`, or arms with given means.
        learner: By default beta-thompson on 0/1 rewards, gaussian-thompson on others, and linucb with features.
            The last two are set to the rewards' standard deviation.
        guards: Defences around the learner.
        config: A TOML file whose table `[audit]` has further keywords, with the log as `log`. Its paths start from
            its own folder, and what is given here wins.
        out: One or more files to `save` the result to. They are checked before the work begins.
        workers: Cores to use, all by default.
        progress: Show the progress of a long audit on standard error.
    """
    if not (isinstance(rewards, Rewards) or (rewards is None and config is not None)):
        raise BadInput(
            f"audit needs a source of rewards, not a {type(rewards).__name__}. Read a data frame or a file with "
            'rewards.Log, as in audit(rewards.Log(frame, arm="variant", reward="clicked")).'
        )
    named = {"rewards": rewards, "learner": learner, "guards": guards, "out": out, "workers": workers}
    options = with_config(config, options | {name: value for name, value in named.items() if value is not None})
    source = rewards or rewards_from(options)
    own = AuditOptions(**{name: options[name] for name in AuditOptions.declared() if name in options})
    shaping = {name: options[name] for name in _SHAPING if name in options}
    shaping |= {"target": own.target, "horizon": own.horizon, "batch": own.batch, "first": own.first}
    learner, guards = options["learner"] if "learner" in options else default_learner(source), options.get("guards", ())
    question = Question(Scenario(source, learner, guards=guards, **shaping), own)
    outputs = _checked_outputs(options.get("out", ()), question)
    baseline = None if own.baseline is None else read_baseline(own.baseline, question)
    result = Audit(examine(question, baseline, options.get("workers"), progress and options.get("progress", True)))
    for path in outputs:
        result.save(path)
    return result


def _checked_outputs(out: PathLike | Sequence[PathLike], question: Question) -> Sequence[PathLike]:
    paths, baseline = [out] if isinstance(out, str | os.PathLike) else out, question.options.baseline
    inputs: list[PathLike] = [baseline] if isinstance(baseline, str | os.PathLike) else []
    if paths and isinstance(log := question.scenario.rewards._unlevelled, Log):
        inputs += files_in(log._origin[0])
    for path in paths:
        check_writable(path, JUNIT if is_junit(path) else kind_of(path), inputs)
        if is_junit(path) and not question.has_gate:
            raise BadInput(f"A JUnit report {NEEDS_A_GATE}")
    return paths
