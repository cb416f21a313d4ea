"""A short way through Numba for our own code, which makes no arrays and stays within their bounds.

Most of the time of compiling goes with the number of instructions that Numba writes for LLVM to take out again. This
writes fewer for the commonest statements, with the same meaning.
"""

import operator
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, ClassVar

from numba.core import cgutils, ir, typed_passes, types, untyped_passes
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.cpython.builtins import do_minmax
from numba.extending import lower_builtin

_NUMBERS = (types.int64, types.float64)
#: Numba multiplies these out where the exponent is a constant.
_POWERS = (operator.pow, operator.ipow)


class _Typing:
    """Numba's typing, which here works out each operation on the same types only once."""

    def __getattr__(self, name: str) -> Any:
        return getattr(cpu_target.typing_context, name)

    def resolve_getattr(self, kind: Any, name: str) -> Any:
        if isinstance(kind, types.Array) and name in _REDUCTIONS:
            return types.BoundFunction(_REDUCTIONS[name], kind)
        return cpu_target.typing_context.resolve_getattr(kind, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords:
            return cpu_target.typing_context.resolve_function_type(function, arguments, keywords)
        return _call_type(function, tuple(arguments))


@cache
def _call_type(function: Any, arguments: tuple[Any, ...]) -> Any:
    return cpu_target.typing_context.resolve_function_type(function, arguments, {})


@cache
def _operation(op: Any, sig: Any) -> Any:
    return cpu_target.target_context._defns[op].find(sig.args)


class _Lower(Lower):
    def lower_block(self, block: Any) -> None:
        self.pre_block(block)
        for statement in block.body:
            if not isinstance(statement, ir.Del):
                self.loc = statement.loc
                self.lower_inst(statement)
        self.post_block(block)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        sig = self.fndesc.calltypes[expr]
        if op in _POWERS or not all(kind in _NUMBERS for kind in sig.args):
            return super().lower_binop(resty, expr, op)
        operands = [self._cast_var(each, kind) for each, kind in zip((expr.lhs, expr.rhs), sig.args, strict=True)]
        return self.context.cast(
            self.builder, _operation(op, sig)(self.context, self.builder, sig, operands), sig.return_type, resty
        )

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        if not (place := self._place(value, index)):
            return super().lower_getitem(resty, expr, value, index, signature)
        item = self.typeof(value.name).dtype
        return self.context.cast(self.builder, self.context.unpack_value(self.builder, item, place), item, resty)

    def lower_setitem(self, target_var: Any, index_var: Any, value_var: Any, signature: Any) -> Any:
        if not (place := self._place(target_var, index_var)):
            return super().lower_setitem(target_var, index_var, value_var, signature)
        item = self.typeof(target_var.name).dtype
        return self.context.pack_value(self.builder, item, self._cast_var(value_var, item), place)

    def _place(self, array: Any, index: Any) -> Any:
        """The address of one number in a contiguous array, or None for any other use of brackets."""
        kind, index_kind, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        is_several = isinstance(index_kind, types.BaseTuple)
        kinds = list(index_kind) if is_several else [index_kind]
        if not (isinstance(kind, types.Array) and kind.layout == "C" and kind.ndim == len(kinds)):
            return None
        if not all(types.unliteral(each) == types.int64 for each in kinds):
            return None
        whole, given, offset = self.loadvar(array.name), self.loadvar(index.name), None
        field = self.context.data_model_manager[kind].get_field_position
        for axis, at in enumerate(cgutils.unpack_tuple(builder, given) if is_several else [given]):
            length = builder.extract_value(whole, [field("shape"), axis])
            at = builder.select(builder.icmp_signed("<", at, at.type(0)), builder.add(at, length), at)
            offset = at if offset is None else builder.add(builder.mul(offset, length), at)
        return builder.gep(builder.extract_value(whole, field("data")), [offset])


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "armtwist_lowering"
    lowering_class = _Lower
    #: What Numba compiles for itself on the way. Code that counts references must not be given these.
    _helpers: ClassVar[dict[Any, Any]] = {}

    def run_pass(self, state: Any) -> Any:
        state.targetctx.enable_nrt, state.targetctx.cached_internal_func = False, self._helpers
        return super().run_pass(state)


#: These serve features that our code does not use.
_NEEDLESS = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    untyped_passes.DeadBranchPrune,
    typed_passes.InlineOverloads,
)


class LeanCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        self.state.typingctx = _Typing()
        self.state.targetctx.enable_nrt = True  # Until lowering, or Numba would let no method return a view.
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes[:] = [
            (_Lowering if step is typed_passes.NativeLowering else step, purpose)
            for step, purpose in pipeline.passes
            if step not in _NEEDLESS
        ]
        pipeline.finalize()
        return [pipeline]


def built_in(function: Callable[..., Any], returns: Callable[..., Any], generate: Callable[..., Any]) -> Any:
    """Compile each call of a function by `generate`. `returns` gives the result's type from those of the arguments."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, kinds: Any, keywords: Any) -> Any:
            kinds = [types.unliteral(kind) for kind in kinds]
            return None if keywords else signature(returns(*kinds), *kinds)

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(generate)
    return function


def converting(function: Callable[..., Any], kind: Any) -> Any:
    """Compile each call of a function as the conversion of a number to this type."""
    return built_in(
        function, lambda _: kind, lambda context, builder, sig, args: context.cast(builder, *args, *sig.args, kind)
    )


def _extreme(beats: Callable[..., Any]) -> Any:
    return built_in(
        lambda: None,
        lambda first, second, *more: cpu_target.typing_context.unify_types(first, second, *more),
        lambda context, builder, sig, args: do_minmax(context, builder, sig.args, args, beats),
    )


def _reduction(beats: Callable[..., Any]) -> Any:
    """An array's `min` or `max`, for one dimension. As in NumPy, NaN beats all."""

    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        kind, item = sig.args[0], sig.return_type
        array, comparison = context.make_array(kind)(context, builder, *args), signature(types.boolean, item, item)
        with cgutils.if_unlikely(builder, cgutils.is_scalar_zero(builder, array.nitems)):
            context.call_conv.return_user_exc(builder, ValueError, ("an empty array has no least or largest entry",))
        best = cgutils.alloca_once_value(builder, builder.load(array.data))
        with cgutils.for_range(builder, array.nitems) as loop:
            value = builder.load(cgutils.get_item_pointer(context, builder, kind, array, [loop.index]))
            better = do_minmax(context, builder, (item, item), (builder.load(best), value), beats)
            is_nan = context.get_function(operator.ne, comparison)(builder, (value, value))
            builder.store(builder.select(is_nan, value, better), best)
        return builder.load(best)

    class Template(AbstractTemplate):
        key = generate

        def generic(self, kinds: Any, keywords: Any) -> Any:
            return None if kinds or keywords or self.this.ndim != 1 else signature(self.this.dtype, recvr=self.this)

    lower_builtin(generate, types.Array)(generate)
    return Template


#: Numba's own make arrays.
_REDUCTIONS = {"min": _reduction(operator.lt), "max": _reduction(operator.gt)}
#: Numba would compile a function of its own for each of these, and for each mix of types.
_BUILTINS = {"min": _extreme(operator.lt), "max": _extreme(operator.gt), "int": converting(lambda: None, types.int64)}


def with_lean_builtins(function: Any) -> FunctionType:
    copy = FunctionType(function.__code__, _BUILTINS | function.__globals__, None, None, function.__closure__)
    copy.__qualname__ = function.__qualname__
    return copy
