"""Hands a round's features to the methods of a plain Python object that ask for them."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any

from ..._base.arrays import Floats
from ..._machine.random import Key
from ..._rules import Setting, no_features

#: Given a round, the keywords to call a method with.
Keywords = Callable[[int], dict[str, Floats]]
#: How many arguments each method gets by position, whatever it calls them.
_POSITIONAL = {"select": 1, "update": 2, "corrupt": 3}


def context_parameter(made: Any, method: str) -> Parameter | None:
    try:
        parameters = list(signature(getattr(made, method)).parameters.values())
    except (AttributeError, ValueError):  # Such as a method written in C.
        return None
    return next((each for each in parameters[_POSITIONAL[method] :] if each.name == "context"), None)


def context_keywords(made: Any, method: str, label: str, setting: Setting, key: Key) -> Keywords | None:
    """None if the method gets no context."""
    if not (parameter := context_parameter(made, method)):
        return None
    if not setting.contexts:
        if parameter.default is Parameter.empty:
            raise no_features(label)
        return None
    context, shared = setting.contexts.start(key), setting.contexts.shared
    return lambda t: {"context": (context.at(t) if shared else context.at(t)[0]).copy()}
