"""Teaches Numba to read, write and call the attributes of a struct."""

from functools import cache, reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils, errors, imputils, types
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import NativeValue, intrinsic, lower_builtin, models, register_model, unbox

from . import assignment  # noqa: F401 (It registers itself with Numba.)
from .functions import call_compiled, call_translated
from .types import InterfaceType, Pointer, StructType, declared_signature, inner_method

_WORD = ir.IntType(64)

register_model(StructType)(models.OpaqueModel)
register_model(InterfaceType)(models.OpaqueModel)


@unbox(StructType)
def _unbox_address(_holder: Any, address: Any, c: Any) -> Any:
    return NativeValue(c.pyapi.long_as_voidptr(address))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Pointer

    def generic_resolve(self, holder: Pointer, name: str) -> Any:
        if isinstance(holder, StructType) and name in holder.fields:
            return holder.fields[name].type
        return _bound_method(holder, name) if callable(getattr(holder.cls, name, None)) else None


def _slot(builder: Any, struct: Any, slot: int, llvm_type: Any) -> Any:
    words = builder.bitcast(struct, _WORD.as_pointer())
    return builder.bitcast(builder.gep(words, [_WORD(slot)], inbounds=True), llvm_type.as_pointer())


def _load_constant(builder: Any, struct: Any, slot: int, llvm_type: Any) -> Any:
    value = builder.load(_slot(builder, struct, slot, llvm_type))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@imputils.lower_getattr_generic(StructType)
def _read(context: Any, builder: Any, holder: StructType, struct: Any, name: str) -> Any:
    field = holder.fields[name]
    if isinstance(field.type, types.Array):
        return _read_array(context, builder, struct, field.slot, field.type)
    if isinstance(field.type, types.Optional):
        return context.make_optional_none(builder, field.type.type)
    llvm_type = context.get_value_type(field.type)
    if field.constant:
        return _load_constant(builder, struct, field.slot, llvm_type)
    return builder.load(_slot(builder, struct, field.slot, llvm_type))


def _read_array(context: Any, builder: Any, struct: Any, slot: int, array_type: Any) -> Any:
    """A view with no owner, so that using it counts no references."""
    item = context.get_data_type(array_type.dtype)
    shape = [_load_constant(builder, struct, slot + 1 + axis, _WORD) for axis in range(array_type.ndim)]
    strides = [_WORD(context.get_abi_sizeof(item))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    parts = {
        "nitems": reduce(builder.mul, shape) if shape else _WORD(1),
        "itemsize": strides[-1],
        "data": _load_constant(builder, struct, slot, item.as_pointer()),
        "shape": cgutils.pack_array(builder, shape, _WORD),
        "strides": cgutils.pack_array(builder, strides[: len(shape)], _WORD),
    }
    model = context.data_model_manager[array_type]
    array = model.get_value_type()(None)
    for name, part in parts.items():
        array = builder.insert_value(array, part, model.get_field_position(name))
    return array


@imputils.lower_setattr_generic(StructType)
def _write(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    field, (struct, value) = sig.args[0].fields[name], args
    assert not field.constant  # `assignment` has dropped or refused those.
    builder.store(value, _slot(builder, struct, field.slot, value.type))


@cache
def _bound_method(holder: Pointer, name: str) -> Any:
    def call(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        if isinstance(holder, InterfaceType):
            return _call_through_pointer(context, builder, sig, args, holder.cls._interface.index(name))
        return call_translated(context, builder, inner_method(name, sig.args), args, lean=holder.ours)

    class Method(AbstractTemplate):
        key = call

        def generic(self, args: Any, keywords: Any) -> Any:
            if keywords:
                raise errors.TypingError(f"Pass the arguments of {name}() by position.")
            if isinstance(holder, InterfaceType):
                sig = declared_signature(holder, name)
            else:
                sig = inner_method(name, (holder, *map(types.unliteral, args))).signature
            return signature(sig.return_type, *sig.args[1:], recvr=holder)

    lower_builtin(call, types.VarArg(types.Any))(call)
    return types.BoundFunction(Method, holder)


def _call_through_pointer(context: Any, builder: Any, sig: Any, args: Any, slot: int) -> Any:
    function_type = context.call_conv.get_function_type(sig.return_type, sig.args)
    return call_compiled(
        context, builder, _load_constant(builder, args[0], slot, function_type.as_pointer()), sig, args
    )


@intrinsic
def copy_bytes(_typing: Any, to: Any, source: Any, size: Any) -> Any:
    def generate(_context: Any, builder: Any, _sig: Any, args: Any) -> None:
        to, source = (builder.inttoptr(address, cgutils.voidptr_t) for address in args[:2])
        cgutils.raw_memcpy(builder, to, source, args[2], 1)

    return signature(types.none, to, source, size), generate
