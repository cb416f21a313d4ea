"""Functions that compiled code calls, and the entry points by which it is called."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial, wraps
from threading import Lock
from typing import Any, TypeVar, cast, get_type_hints, overload

import numpy as np
from numba import config
from numba.core import cgutils, imputils, types
from numba.core.typing import signature
from numpy.typing import NDArray

from .cache import key_of, load, save
from .compiler import Loaded, machine_code, translate
from .lean import built_in

Function = TypeVar("Function", bound=Callable[..., Any])

ANNOTATIONS = {
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    type(None): types.none,
    NDArray[np.int64]: types.int64[::1],
    NDArray[np.float64]: types.float64[::1],
}
#: So that workers which start together compile each entry point once.
one_at_a_time = Lock()
_loaded: dict[str, Loaded] = {}
_compiles_kernels = not config.DISABLE_JIT


def is_compiling() -> bool:
    return one_at_a_time.locked()


def annotated_signature(function: Callable[..., Any], *holder: Any) -> Any:
    *arguments, returned = (ANNOTATIONS[hint] for hint in get_type_hints(function).values())
    return signature(returned, *holder, *arguments)


class EntryPoint:
    """A function compiled on its own, or taken from the cache."""

    def __init__(
        self,
        key: str | None,
        translated: Callable[[], Any],
        for_python: bool,
        lean: bool,
        is_covered: Callable[[], bool] = lambda: True,
    ) -> None:
        """`is_covered` says afterwards whether the key stands for all that went into the code."""
        if not (loaded := _loaded.get(key or "")):
            if not (code := key and load(key)):
                code = machine_code(translated(), for_python, lean)
                if key := key if code.is_portable and is_covered() else None:
                    save(key, code)
            loaded = _loaded[key or code.symbol] = Loaded(code)
        self.address = loaded.address
        if for_python:
            self.call = loaded.for_python()


@overload
def formula(function: Function, /) -> Function: ...
@overload
def formula(*, inline: bool) -> Callable[[Function], Function]: ...
def formula(function: Any = None, /, *, inline: bool | None = None) -> Any:
    """Let compiled code call a plain function, which must make no arrays. By default its size decides `inline`."""
    return _register(function, function, inline) if function else partial(formula, inline=inline)


def kernel(function: Function) -> Function:
    """A formula that is compiled for Python's calls too, with the types of its annotations."""

    @cache
    def compiled() -> Callable[..., Any]:
        sig = annotated_signature(function)
        translated = partial(translate, function, sig.args, sig.return_type, lean=True, no_cpython_wrapper=False)
        with one_at_a_time:
            return EntryPoint(key_of(function.__module__, function.__name__), translated, True, True).call

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled()(*arguments) if _compiles_kernels else function(*arguments)

    return cast(Function, _register(call, function, inline=True))


@contextmanager
def kernels_uncompiled() -> Iterator[None]:
    global _compiles_kernels
    before, _compiles_kernels = _compiles_kernels, False
    try:
        yield
    finally:
        _compiles_kernels = before


def _register(called: Callable[..., Any], function: Callable[..., Any], inline: bool | None) -> Any:
    @cache
    def translated(*kinds: Any) -> Any:
        result = translate(function, kinds, lean=True)
        result.library.inline = inline
        return result

    return built_in(
        called,
        lambda *kinds: translated(*kinds).signature.return_type,
        lambda context, builder, sig, args: call_translated(context, builder, translated(*sig.args), args, lean=True),
    )


def call_translated(context: Any, builder: Any, callee: Any, args: Any, lean: bool) -> Any:
    context.add_linking_libs([callee.library])
    sig = callee.signature
    result = call_compiled(context, builder, context.declare_function(builder.module, callee.fndesc), sig, args)
    return imputils.impl_ret_borrowed(context, builder, sig.return_type, result) if lean else result


def call_compiled(context: Any, builder: Any, function: Any, sig: Any, args: Any) -> Any:
    """Write a call by Numba's convention, which passes on what the function raises."""
    convention, returns = context.call_conv, sig.return_type
    if context.enable_nrt or isinstance(returns, types.Optional):
        status, result = convention.call_function(builder, function, returns, sig.args, args)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return imputils.fix_returning_optional(context, builder, sig, status, result)
    # Lean code catches nothing, so the function may put an exception straight where the caller would.
    place, exception = (
        cgutils.alloca_once(builder, convention.get_return_type(returns).pointee),
        builder.function.args[1],
    )
    status = builder.call(function, [place, exception, *context.get_arg_packer(sig.args).as_arguments(builder, args)])
    with cgutils.if_unlikely(builder, builder.icmp_signed("!=", status, status.type(0))):
        builder.ret(status)
    return context.get_returned_value(builder, returns, builder.load(place))
