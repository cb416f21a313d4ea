"""Immutable, checked parameter objects, whose values may be given as text.

`armtwist --help` imports this module, so Pydantic loads only once a value is checked.
"""

import re
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, is_dataclass
from decimal import Decimal, InvalidOperation
from functools import cache
from inspect import get_annotations, signature
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, cast, dataclass_transform, get_type_hints

from .errors import BadInput, unknown

if TYPE_CHECKING:
    from pydantic import ValidationError

MAX_ROUNDS = 10**18

#: The default of a built-in's parameter that follows from the scenario. See `Component._automatic`.
AUTO: Any = None


def _exact_integer(value: object) -> int:
    """Reads `1e18` and `1_000_000` without passing through a float."""
    if type(value) is int and abs(value) <= MAX_ROUNDS:
        return value
    try:
        number = Decimal(str(value))
        if number == number.to_integral_value():
            return int(number.min(10**30).max(-(10**30)))  # 1e999999 is as far out of range, and costly.
    except InvalidOperation:
        pass
    raise ValueError("Input should be a whole number, such as 50000 or 1e6")


_SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
_SECONDS |= {"d": 86_400, "day": 86_400, "w": 604_800, "week": 604_800}


class Duration(str):
    """A length of time such as 14d. It stands for a count of rounds until a log's traffic says how many."""

    seconds: float

    @classmethod
    def read(cls, value: object) -> "Self | None":
        found = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) *([a-z]+?)s?", str(value).strip().lower())
        if not found or found[2] not in _SECONDS or not float(found[1]):
            return None
        duration = cls(found[0])
        duration.seconds = float(found[1]) * _SECONDS[found[2]]
        return duration


def _items(value: object) -> object:
    """Reads `1,0` and arrays as sequences."""
    if isinstance(value, str):
        return value.split(",")
    return value.tolist() if hasattr(value, "tolist") else value


class _Within:
    """An annotation that limits a number."""

    def __init__(self, **limits: float) -> None:
        self.limits = limits

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return {**handler(source), **self.limits}


class _ReadBy:
    """An annotation that converts a value before it is checked."""

    def __init__(self, read: Callable[[object], object]) -> None:
        self.read = read

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import BeforeValidator

        return BeforeValidator(self.read).__get_pydantic_core_schema__(source, handler)


class _OrDuration:
    """An annotation that lets a `Duration` stand in for a count."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import WrapValidator

        return WrapValidator(self.read).__get_pydantic_core_schema__(source, handler)

    @staticmethod
    def read(value: object, as_count: Callable[[object], object]) -> object:
        if not (isinstance(value, str) and re.match(r"\s*\d.*[a-zA-Z]\s*$", value)):
            return as_count(value)
        if duration := Duration.read(value):
            return duration
        raise ValueError("Input should be a whole number such as 1e6, or a duration such as 15min, 1h, 14d or 2w")


Listed = _ReadBy(_items)
OneOrMore = _ReadBy(lambda value: [value] if isinstance(value, str) else value)
Finite = Annotated[float, _Within(allow_inf_nan=False)]
Positive = Annotated[Finite, _Within(gt=0)]
NonNegative = Annotated[Finite, _Within(ge=0)]
Probability = Annotated[Finite, _Within(ge=0, le=1)]
Fraction = Annotated[Finite, _Within(gt=0, lt=1)]
Count = Annotated[int, _Within(ge=0, le=MAX_ROUNDS), _ReadBy(_exact_integer)]
PositiveCount = Annotated[int, _Within(ge=1, le=MAX_ROUNDS), _ReadBy(_exact_integer)]
Rounds = Annotated[Count, _OrDuration()]
PositiveRounds = Annotated[PositiveCount, _OrDuration()]
Seed = Annotated[int, _Within(ge=0, lt=2**63), _ReadBy(_exact_integer)]
Name = Annotated[str, _ReadBy(str)]


@cache
def _adapter(annotation: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(annotation)


def checked(label: str, value: object, annotation: Any) -> Any:
    """The value as the annotation wants it, or an error that begins with the label."""
    return _validated(label, value, _adapter(annotation))


def _validated(label: str, value: object, adapter: Any) -> Any:
    try:
        return adapter.validate_python(value)
    except ValueError as error:
        problem = cast("ValidationError", error).errors()[0]
        given = problem["input"] if problem["loc"] else value
        _, should, rule = problem["msg"].partition("Input should ")
        rule = rule.replace(str(MAX_ROUNDS), "1e18").partition(", unable to")[0]
        cause = f"must {rule}, not {given!r}" if should else f"cannot be {value!r}: {problem['msg'].lower()}"
        raise BadInput(f"{label} {cause}.") from None


@dataclass_transform()
class Parameters:
    """Annotated class attributes become parameters: checked, compared and never changed."""

    #: The name in messages and on the command line.
    name: ClassVar[str] = ""
    _keywords_only: ClassVar[bool] = False
    #: The parameters whose default a subclass has replaced, which must be checked like any given value.
    _new_defaults: ClassVar[frozenset[str]] = frozenset()
    #: Fields that are no parameters, for `dataclasses.replace` to carry over. One that is None stays out of `vars`,
    #: from which a sweep takes its digests.
    _carried: ClassVar[tuple[str, ...]] = ()
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        cls._adopt_new_defaults()
        dataclass(cls, unsafe_hash=True, kw_only=cls._keywords_only)
        assign = cls.__init__
        _, *accepted = signature(assign).parameters.values()
        required = [(place, each.name) for place, each in enumerate(accepted) if each.default is each.empty]

        def __init__(self: Parameters, *args: Any, **given: Any) -> None:
            carried = {name: given.pop(name, None) for name in cls._carried}
            for name in given.keys() - cls.defaults().keys():
                raise unknown(f"parameter of {cls.name}", name, cls.defaults())
            for place, name in required:
                if place >= len(args) and name not in given:
                    raise BadInput(f"{cls.name} needs a value for {name}. Put :{name}=... after its name.")
            assign(self, *args, **given)
            for name, value in carried.items():
                vars(self)[name] = value
                if value is None:
                    del vars(self)[name]

        shown = [each for each in signature(assign).parameters.values() if each.name not in cls._carried]
        __init__.__signature__ = signature(assign).replace(parameters=shown)  # type: ignore[attr-defined]
        cls.__init__ = __init__  # type: ignore[method-assign, assignment]

    @classmethod
    def _adopt_new_defaults(cls) -> None:
        """`width = 0.2` in a subclass sets the default of an inherited `width`. A dataclass would ignore it."""
        own = get_annotations(cls)
        inherited = (each for each in (fields(cls) if is_dataclass(cls) else ()) if each.name not in own)
        replaced = {each.name: each.type for each in inherited if getattr(cls, each.name, MISSING) is not each.default}
        if replaced:
            cls.__annotations__ = {**own, **replaced}
            cls._new_defaults |= replaced.keys()

    def __post_init__(self) -> None:
        values = vars(self)
        for name, default in self.defaults().items():
            if values[name] is not default or (name in self._new_defaults and default is not None):
                values[name] = self._checked_value(name, values[name])
        self._check()

    def _checked_value(self, name: str, value: object) -> Any:
        return _validated(self._label(name), value, self._adapter(name))

    def __setattr__(self, name: str, value: object) -> None:
        if name in self.__dataclass_fields__ and name in vars(self) and name in self.defaults():
            raise AttributeError(f"{name} is a parameter and cannot change: use dataclasses.replace.")
        self.__dict__[name] = value

    def __copy__(self) -> Self:
        """Copy it in a third of the usual time, which counts in a short run."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    @classmethod
    @cache
    def defaults(cls) -> dict[str, Any]:
        """Each parameter's default: None where the scenario sets it, `MISSING` where there is none."""
        return {field.name: field.default for field in fields(cls) if field.name not in cls._carried}

    @classmethod
    @cache
    def _adapter(cls, name: str) -> Any:
        return _adapter(get_type_hints(cls, include_extras=True)[name])

    def _label(self, name: str) -> str:
        return f"{name} of {self.name}"

    def _check(self) -> None:
        """Refuse values that are wrong only together."""
