"""Compiles methods that are only ever inlined.

Numba optimises each function with all that it calls, and makes machine code of it. A method five calls deep would go
through that five times. These are left as they are until the entry point that holds them is optimised, once.
"""

from collections.abc import Callable
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from .cache import OPTIONS


class _Unoptimised(JITCodeLibrary):
    """Code that can be linked into other code, and cannot be run."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@global_compiler_lock
def compile_for_inlining(function: Callable[..., Any], arguments: tuple[Any, ...], **options: Any) -> Any:
    flags, target = Flags(), cpu_target.target_context
    cpu_target.options.parse_as_flags(flags, {**OPTIONS, "nopython": True, **options})
    flags.no_compile = True
    library = _Unoptimised(target.codegen(), function.__qualname__)
    return compile_extra(cpu_target.typing_context, target, function, arguments, None, flags, {}, library)


def link_environments(compiled: Any) -> None:
    """Give the methods inlined in it the Python objects that they need to print, or to raise with a computed value."""
    for environment in compiled._find_referenced_environments():
        compiled.library.codegen.set_env(environment.env_name, environment)
