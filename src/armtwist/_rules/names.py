"""Finds the names in a user's rule that would not mean what the user wrote."""

import dis
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cache
from inspect import isfunction
from typing import Any

from .._machine.compiled import is_as_shipped, is_ours, names_in

#: The methods in which built-in classes create a trial's state.
_CREATORS = ("_copy_for", "_start", "setup")


@cache
def clashes(cls: type) -> list[str]:
    """What the user's classes define under a name in which a built-in ancestor keeps its state."""
    creators = [vars(base)[name] for base in cls.__mro__ if is_ours(base) for name in _CREATORS if name in vars(base)]
    state = {"n_arms", *(name for creator in creators for name in assigned_by(creator))}
    return sorted(state & {name for base in _users_classes(cls) for name in (*vars(base), *_annotated(base))})


@cache
def uncalled(cls: Any) -> dict[str, str | None]:
    """The user's public methods that nothing calls, each with the method that it may have been meant to be.

    That is one which the user has not defined, and which has nearly the same name or the very same arguments.
    """
    own = {name: value for base in _users_classes(cls) for name, value in vars(base).items() if isfunction(value)}
    called = reached(cls, [*cls._interface, *_CREATORS, *cls._hooks, *(name for name in own if name.startswith("_"))])
    # Built-in code also names the methods of other objects, such as a dict's `update`.
    named = {name for each in own for method in _definitions(cls, each) for name in names_in(method.__code__)}
    called = {name for name in called if name in named or hasattr(built_in_base(cls), name)}
    hooks = sorted(name for name in called - own.keys() if not name.startswith("_") and any(_definitions(cls, name)))

    def meant(name: str) -> str | None:
        arguments = name in vars(cls) and _arguments(cls, name)  # An ancestor's may serve its other subclasses.
        alike = [hook for hook in hooks if arguments and _arguments(cls, hook) == arguments]
        return next(iter(get_close_matches(name, alike or hooks, n=1, cutoff=0.0 if alike else 0.7)), None)

    return {name: meant(name) for name in sorted(own.keys() - called) if not name.startswith("_")}


def ignored_hooks(cls: Any) -> Iterator[str]:
    """Why each uncalled method that looks like a part of the rule is none."""
    for name, meant in uncalled(cls).items():
        if hasattr(built_in_base(cls), name) and name not in cls._readings:
            yield f"{cls.name} defines {name}(), which its base class never calls. Build on another, or delete it."
        elif meant:
            yield f"{cls.name} defines {name}(), which nothing calls. Did you mean {meant}()? If not, name it _{name}."


def built_in_base(cls: type) -> Any:
    """Its nearest ancestor that is ours."""
    return next(base for base in cls.__mro__ if is_ours(base))


def mixes_built_ins(cls: type) -> bool:
    """Whether it descends from two of our classes, neither of which descends from the other."""
    return any(is_ours(base) and not issubclass(built_in_base(cls), base) for base in cls.__mro__)


def overrides(cls: type, method: str) -> bool:
    """Whether a user wrote this method of the class."""
    return isfunction(found := getattr(cls, method, None)) and not is_ours(found)


def own_code(rule: Any) -> dict[str, Any]:
    """The methods that a user has added to a built-in class, or to the object itself."""
    added = [base for base in reversed(type(rule).__mro__) if base not in built_in_base(type(rule)).__mro__]
    members = (member for each in (*added, rule) for member in vars(each).items())
    is_code = ((name, value) for name, value in members if callable(value) or hasattr(value, "__get__"))
    return {name: value for name, value in is_code if not name.startswith("__")}


def is_built_in(rule: Any) -> bool:
    """Whether a rule runs only our code: no user has added or replaced a method, in its class or in the object."""
    return is_as_shipped(type(rule)) and not own_code(rule)


def reached(cls: type, methods: list[str]) -> set[str]:
    """The names that these methods use, directly or through the class's other methods, and their own."""
    waiting, names = list(methods), set()
    while waiting:
        if (name := waiting.pop()) not in names:
            names.add(name)
            waiting += (used for method in _definitions(cls, name) for used in names_in(method.__code__))
    return names


def readings_in(cls: Any, method: str) -> list[str]:
    """The built-in `_readings` that a user's code calls from this method. A name that the user has taken is none."""
    own = [(name, value) for base in _users_classes(cls) for name, value in vars(base).items()]
    methods = [(name, value) for name, value in own if isfunction(value)]
    taken = {*cls.defaults(), *dict(own), *(name for _, each in methods for name in assigned_by(each))}
    on_the_way = reached(cls, [method])
    used = {used for name, each in methods if name in on_the_way for used in names_in(each.__code__)}
    return [name for name in cls._readings if name in used - taken]


def reads_round(method: Callable[..., Any]) -> bool:
    """Whether it uses its first argument after `self`."""
    t = method.__code__.co_varnames[1:2]
    uses = (each.argval for each in dis.get_instructions(method) if each.opcode in (*dis.haslocal, *dis.hasfree))
    return any(name in t for used in uses for name in (used if isinstance(used, tuple) else [used]))


def _arguments(cls: type, method: str) -> tuple[str, ...]:
    code = next(_definitions(cls, method)).__code__
    return code.co_varnames[1 : code.co_argcount]


def _users_classes(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if not is_ours(base) and base is not object]


def _annotated(cls: type) -> list[str]:
    return list(vars(cls).get("__dataclass_fields__", ()))


def assigned_by(method: Callable[..., Any]) -> Iterator[str]:
    return (each.argval for each in dis.get_instructions(method) if each.opname == "STORE_ATTR")


def _definitions(cls: type, name: str) -> Iterator[Callable[..., Any]]:
    """The method and those that it overrides, as far as the first built-in one, which `super()` may reach."""
    for base in cls.__mro__:
        if isfunction(method := vars(base).get(name)):
            yield method
            if is_ours(base):
                return
