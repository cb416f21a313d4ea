"""Turns Python functions into machine code, with less work than Numba's own way takes.

Numba optimises each function with all that it calls, and makes machine code of it. A method five calls deep would go
through that five times. Here functions are only translated, until the entry point that holds them is optimised, once.
"""

import gc
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from uuid import uuid4

from numba import _dynfunc
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler import Compiler, Flags, compile_extra
from numba.core.compiler_lock import global_compiler_lock
from numba.core.environment import Environment, lookup_environment
from numba.core.registry import cpu_target

from .lean import LeanCompiler, with_lean_builtins

OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
#: A function that is called from several places is copied into each if it has at most so many instructions.
_MOST_COPIED = 1000
#: Numba keeps each address of this process under such a name, which stays for as long as the code reads it.
_ADDRESSES = ("numba.dynamic.globals", RuntimeLinker.PREFIX)


class _Unoptimised(JITCodeLibrary):
    """One function's code, which can be linked into other code, and cannot be run."""

    #: Its function's name, and its number of instructions with those of the functions that it calls.
    symbol, size = "", 0
    #: Whether to copy it into its callers, or None to go by its size.
    inline: bool | None = None

    def add_ir_module(self, module: Any) -> None:
        self.size += sum(len(block.instructions) for function in module.functions for block in function.blocks)
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self.size += sum(getattr(library, "size", 0) for library in self._linking_libraries)
        self._finalized = True

    def link(self) -> None:
        """Bring in all that it calls, once each."""
        self._ensure_finalized()
        calls, reached = Counter[Any](), [self]
        for caller in reached:
            calls.update(caller._linking_libraries)
            reached += {each: None for each in calls if isinstance(each, _Unoptimised) and each not in reached}
        for library in reached[1:]:
            self._final_module.link_in(library._final_module, preserve=True)
            if library.inline is not None or calls[library] == 1 or library.size <= _MOST_COPIED:
                function = self._final_module.get_function(library.symbol)
                function.add_function_attribute("noinline" if library.inline is False else "alwaysinline")
        for library in calls:  # Last, since only what is called is taken from one of Numba's.
            self._reload_init.update(library._reload_init)
            if not isinstance(library, _Unoptimised):
                self._final_module.link_in(library._get_module_for_linking(), preserve=True)

    def _get_module_for_linking(self) -> Any:
        """For a function that Numba compiles in its own way, and that calls this one."""
        whole = _Unoptimised(self.codegen, self.name)
        whole.add_linking_library(self)
        whole.link()
        return JITCodeLibrary._get_module_for_linking(whole)


@global_compiler_lock
def translate(
    function: Callable[..., Any], arguments: tuple[Any, ...], returns: Any = None, *, lean: bool, **options: Any
) -> Any:
    """Type a function and translate it for LLVM. A `lean` one is ours, makes no arrays and so counts no references."""
    flags, target = Flags(), cpu_target.target_context
    usual = {"nopython": True, "no_cpython_wrapper": True, "forceinline": False, "fastmath": False, "_nrt": not lean}
    cpu_target.options.parse_as_flags(flags, OPTIONS | usual | options)
    flags.no_compile = True
    library = _Unoptimised(target.codegen(), function.__qualname__)
    function, pipeline = (with_lean_builtins(function), LeanCompiler) if lean else (function, Compiler)
    with _without_collecting():
        translated = compile_extra(
            target.typing_context, target, function, arguments, returns, flags, {}, library, pipeline
        )
    library.symbol = translated.fndesc.llvm_func_name
    return translated


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Compiling makes millions of objects that last, and the collector would look through them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class MachineCode(NamedTuple):
    """One function with all that it calls."""

    object_file: bytes
    symbol: str
    #: By symbol, the Python objects that it needs to convert values, to print or to raise. Its own come first.
    environments: dict[str, list[Any]]
    #: Whether it holds no address, and so can run in another process.
    is_portable: bool
    #: Whether it calls nothing that Numba brings in only when it first compiles.
    is_lean: bool


@global_compiler_lock
def machine_code(translated: Any, for_python: bool, lean: bool) -> MachineCode:
    """Optimise a translated function, which is either for Python to call or for compiled code, through a pointer."""
    library, description = translated.library, translated.fndesc
    library.link()
    module, codegen = library._final_module, library.codegen
    entry = description.llvm_cpython_wrapper_name if for_python else description.llvm_func_name
    # Numba's symbols are unique only within a process. So code from two processes must share none.
    symbol = f"armtwist.{description.qualname.rpartition('.')[2]}.{uuid4().hex}"
    environments = {f"{symbol}.own": translated.environment.consts}
    for function in module.functions:
        if function.name == entry:
            function.name = symbol
        elif not function.is_declaration:
            function.linkage = "internal"
    for variable in module.global_variables:
        if environment := lookup_environment(variable.name):
            variable.name = f"{symbol}.{'own' if environment is translated.environment else len(environments)}"
            variable.linkage = "linkonce_any"  # It goes if nothing reads it.
            environments[variable.name] = environment.consts
        elif not (variable.is_declaration or variable.name.startswith(_ADDRESSES)):
            variable.linkage = "internal"
    if lean:
        passes, builder = codegen._module_pass_manager()
        passes.run(module, builder)
    else:
        JITCodeLibrary._optimize_final_module(library)
    kept = {f"{symbol}.own", *(variable.name for variable in module.global_variables)}
    environments = {name: [*objects] for name, objects in environments.items() if name in kept}
    is_portable = not (translated.lifted or library._reload_init or any(name.startswith(_ADDRESSES) for name in kept))
    lean &= not any(function.name.startswith("NRT_") for function in module.functions)
    return MachineCode(codegen._tm.emit_object(module), symbol, environments, is_portable, lean)


class Loaded:
    """Machine code in this process. It must be kept for as long as the code may run."""

    @global_compiler_lock
    def __init__(self, code: MachineCode) -> None:
        target = cpu_target.target_context
        if not code.is_lean:
            target.refresh()
        codegen = target.codegen()
        library = codegen.create_library(code.symbol)
        library.enable_object_caching()
        library._set_compiled_object(code.object_file)
        library._finalize_final_module()
        self.address: int = codegen._engine.get_function_address(code.symbol)
        self._environments = [Environment({}) for _ in code.environments]
        for environment, (name, objects) in zip(self._environments, code.environments.items(), strict=True):
            environment.consts[:], environment.env_name = objects, name
            if codegen._engine.get_global_value_address(name):
                codegen.set_env(name, environment)

    def for_python(self) -> Callable[..., Any]:
        return _dynfunc.make_function(_dynfunc, "compiled", "", self.address, self._environments[0], (self,))
