"""Teach Numba the pointers and the machine operations. Every pointer is a 64-bit integer to LLVM."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any, get_type_hints

from llvmlite import ir
from llvmlite.binding import get_process_triple
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import lower_builtin, models, register_model

from psystem.engine.native import machine, pointers
from psystem.engine.native.pointers import POINTERS, WORD_BYTES, Buffer, Halves, Record, Words

WORD, HALF, DOUBLE_WORD, BIT = ir.IntType(64), ir.IntType(32), ir.IntType(128), ir.IntType(1)
STORED = {"Half": HALF, "float": ir.DoubleType()}
OUTCOME = ir.LiteralStructType([WORD, BIT])  # as in calling.py
FIRST_PAGE = 4096
NULL, TRUE = WORD(0), BIT(1)


class PointerType(types.Type):
    def __init__(self, pointer: Any) -> None:
        self.pointer = pointer
        super().__init__(name=pointer.__name__)


class RecordsType(types.SimpleIteratorType):
    def __init__(self, record: PointerType) -> None:
        super().__init__(f"each({record})", record)


@register_model(PointerType)
class PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pointer: PointerType) -> None:
        super().__init__(manager, pointer, WORD)


@register_model(RecordsType)
class RecordsModel(models.StructModel):
    def __init__(self, manager: Any, records: RecordsType) -> None:
        super().__init__(
            manager, records, [("at", types.EphemeralPointer(types.int64)), ("end", types.int64)]
        )


def numba_type(name: str) -> Any:
    plain = {"int": types.int64, "Half": types.int64, "float": types.float64, "bool": types.boolean}
    return types.none if name == "NoneType" else plain.get(name) or PointerType(POINTERS[name])


@cache
def signature_of(function: Callable[..., Any]) -> Any:
    *arguments, result = (numba_type(hint.__name__) for hint in get_type_hints(function).values())
    return result(*arguments)


def define(function: Any, typer: Callable[..., Any], generate: Callable[..., Any], *accepts: Any) -> None:
    """`typer` takes the arguments' types, and `generate` a context, a builder, a signature and the values."""

    def generic(self: Any, arguments: Any, keywords: Any) -> Any:
        return typer(*arguments)

    infer_global(function)(type("Template", (AbstractTemplate,), {"generic": generic}))
    lower_builtin(function, *accepts or [types.VarArg(types.Any)])(
        lambda context, builder, signature, values: generate(context, builder, signature, *values)
    )


def _unwind(builder: Any, condition: Any = TRUE) -> None:
    """With the status that Numba gives an exception."""
    start = builder.block
    with builder.if_then(condition):
        builder.ret(HALF(1))
    start.terminator.set_weights([1, 2000])


def _place(context: Any, builder: Any, base: Any, offset: Any, stored: ir.Type) -> Any:
    if machine.CHECKED:
        _unwind(builder, builder.icmp_signed("<", base, WORD(FIRST_PAGE)))
    byte = builder.gep(builder.inttoptr(base, ir.IntType(8).as_pointer()), [offset])
    return builder.bitcast(byte, stored.as_pointer())


def _tag(access: ir.Instruction, region: str) -> ir.Instruction:
    """Tell LLVM that accesses to different regions never overlap."""
    module = access.parent.module
    node = module.add_metadata([region, module.add_metadata(["kernel"]), WORD(0)])
    access.set_metadata("tbaa", module.add_metadata([node, node, WORD(0)]))
    return access


def _load(context: Any, builder: Any, base: Any, offset: Any, stored: ir.Type, region: str = "words") -> Any:
    value = _tag(builder.load(_place(context, builder, base, offset, stored)), region)
    return builder.sext(value, WORD) if stored == HALF else value


def _store(context: Any, builder: Any, base: Any, offset: Any, stored: Any, region: str, value: Any) -> Any:
    value = builder.trunc(value, HALF) if stored == HALF else value
    _tag(builder.store(value, _place(context, builder, base, offset, stored)), region)
    return context.get_dummy_value()


def _field_place(record: Any, name: str) -> tuple[Any, ir.Type, str]:
    field = record.FIELDS[name]
    return (
        WORD(field.offset),
        STORED.get(field.type, WORD),
        f"{record.__name__}.{name}" * record.APART or "words",
    )


@infer_getattr
class Fields(AttributeTemplate):
    key = PointerType

    def generic_resolve(self, pointer: PointerType, name: str) -> Any:  # type: ignore[override]
        field = getattr(pointer.pointer, "FIELDS", {}).get(name)
        return types.int64 if name == "address" else field and numba_type(field.type)


@lower_getattr_generic(PointerType)
def _get_field(context: Any, builder: Any, pointer: PointerType, base: Any, name: str) -> Any:
    if name == "address":
        return base
    if pointer.pointer.FIELDS[name].is_inline:
        return builder.add(base, WORD(pointer.pointer.FIELDS[name].offset))
    return _load(context, builder, base, *_field_place(pointer.pointer, name))


@lower_setattr_generic(PointerType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> Any:
    record = signature.args[0].pointer
    value = context.cast(builder, values[1], signature.args[1], numba_type(record.FIELDS[name].type))
    return _store(context, builder, values[0], *_field_place(record, name), value)


def _stride(pointer: PointerType) -> int:
    return {Words: WORD_BYTES, Halves: 4}.get(pointer.pointer) or pointer.pointer.WORDS * WORD_BYTES


def _item_place(builder: Any, signature: Any, index: Any) -> tuple[Any, ir.Type, str]:
    array = signature.args[0]
    return builder.mul(index, WORD(_stride(array))), HALF if array.pointer is Halves else WORD, "words"


def _define_operators() -> None:
    def on_pointer(function: Any, result: Any, generate: Any, *others: Any) -> None:
        """`result` and `others` are Numba types, or None for the pointer's own."""

        def typer(first: Any = None, *rest: Any) -> Any:
            if not isinstance(first, PointerType):
                return None
            if any(wanted is None and given != first for wanted, given in zip(others, rest, strict=True)):
                return None
            return (result or first)(first, *(wanted or first for wanted in others))

        define(function, typer, generate, PointerType, *[types.Any] * len(others))

    def get_item(context: Any, builder: Any, signature: Any, base: Any, index: Any) -> Any:
        return _load(context, builder, base, *_item_place(builder, signature, index))

    def set_item(context: Any, builder: Any, signature: Any, base: Any, index: Any, value: Any) -> Any:
        return _store(context, builder, base, *_item_place(builder, signature, index), value)

    def move(context: Any, builder: Any, signature: Any, base: Any, count: Any) -> Any:
        return builder.add(base, builder.mul(count, WORD(_stride(signature.args[0]))))

    def distance(context: Any, builder: Any, signature: Any, end: Any, start: Any) -> Any:
        return builder.sdiv(builder.sub(end, start), WORD(_stride(signature.args[0])), flags=["exact"])

    def compare(symbol: str) -> Any:
        return lambda context, builder, _, left, right=NULL: builder.icmp_signed(symbol, left, right)

    on_pointer(operator.getitem, types.int64, get_item, types.int64)
    on_pointer(operator.setitem, types.none, set_item, types.int64, types.int64)
    on_pointer(operator.add, None, move, types.int64)
    on_pointer(operator.iadd, None, move, types.int64)
    on_pointer(operator.sub, types.int64, distance, None)
    for function, symbol in ((operator.eq, "=="), (operator.ne, "!="), (operator.lt, "<")):
        on_pointer(function, types.boolean, compare(symbol), None)
    on_pointer(bool, types.boolean, compare("!="))
    on_pointer(operator.not_, types.boolean, compare("=="))


def _define_records() -> None:
    for pointer in POINTERS.values():
        define(pointer, PointerType(pointer), lambda context, builder, signature, address: address)

    def start(context: Any, builder: Any, signature: Any, record: Any, buffer: Any) -> Any:
        records = context.make_helper(builder, signature.return_type)
        first, records.end = (
            _load(context, builder, buffer, *_field_place(Buffer, n)) for n in ("start", "end")
        )
        records.at = cgutils.alloca_once_value(builder, first)
        return records._getvalue()

    def size(context: Any, builder: Any, signature: Any, record: Any) -> Any:
        return WORD(signature.args[0].typing_key.WORDS)

    define(
        pointers.each,
        lambda record, buffer: RecordsType(PointerType(record.typing_key))(record, buffer),
        start,
    )
    define(pointers.size_of, types.int64, size)


@lower_builtin("iternext", RecordsType)
@iternext_impl(RefType.UNTRACKED)
def _next_record(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    record: type[Record] = signature.args[0].yield_type.pointer
    records = context.make_helper(builder, signature.args[0], value=values[0])
    at = builder.load(records.at)
    result.set_valid(more := builder.icmp_signed("<", at, records.end))
    with builder.if_then(more):
        sized = "length" in record.FIELDS
        words = _load(context, builder, at, *_field_place(record, "length")) if sized else WORD(record.WORDS)
        builder.store(builder.add(at, builder.mul(words, WORD(WORD_BYTES))), records.at)
        result.yield_(at)


def _call_named(builder: Any, name: str, result: ir.Type, *values: Any) -> Any:
    prototype = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), values)


def _high_product(builder: Any, left: Any, right: Any) -> Any:
    product = builder.mul(builder.zext(left, DOUBLE_WORD), builder.zext(right, DOUBLE_WORD))
    return builder.trunc(builder.lshr(product, DOUBLE_WORD(64)), WORD)


def _at(builder: Any, address: Any, pointee: ir.Type = WORD) -> Any:
    return builder.inttoptr(address, pointee.as_pointer())


def _atomic(operation: str) -> Any:
    return lambda builder, word, value: builder.atomic_rmw(operation, _at(builder, word), value, "acq_rel")


def _truncated(builder: Any, number: Any) -> Any:
    """Out of range, LLVM's conversion is poison until it is frozen."""
    frozen = ir.Instruction(builder.block, WORD, "freeze", [builder.fptosi(number, WORD)])
    builder._insert(frozen)
    return frozen


def _prefetch(builder: Any, at: Any, to_write: int) -> None:
    _call_named(
        builder, "llvm.prefetch.p0", ir.VoidType(), _at(builder, at), HALF(to_write), HALF(3), HALF(1)
    )


def _relax(builder: Any) -> None:
    if get_process_triple().startswith("x86"):
        _call_named(builder, "llvm.x86.sse2.pause", ir.VoidType())


MACHINE: dict[Callable[..., Any], Callable[..., Any]] = {
    machine.as_float: lambda builder, word: builder.bitcast(word, ir.DoubleType()),
    machine.as_word: lambda builder, number: builder.bitcast(number, WORD),
    machine.truncated: _truncated,
    machine.bit_length: lambda builder, word: builder.sub(WORD(64), builder.ctlz(word, BIT(0))),
    machine.bit_count: lambda builder, word: builder.ctpop(word),
    machine.wrapped_sum: lambda builder, left, right: builder.add(left, right),
    machine.wrapped_difference: lambda builder, left, right: builder.sub(left, right),
    machine.low_product: lambda builder, left, right: builder.mul(left, right),
    machine.high_product: _high_product,
    machine.quotient: lambda builder, left, right: builder.udiv(left, right),
    machine.shifted_down: lambda builder, word, bits: builder.lshr(word, bits),
    machine.unsigned_less: lambda builder, left, right: builder.icmp_unsigned("<", left, right),
    machine.likely: lambda builder, condition: _call_named(builder, "llvm.expect.i1", BIT, condition, BIT(1)),
    machine.atomic_add: _atomic("add"),
    machine.atomic_or: _atomic("or"),
    machine.atomic_swap: _atomic("xchg"),
    machine.acquire: lambda builder, word: builder.load_atomic(_at(builder, word), "acquire", WORD_BYTES),
    machine.publish: lambda builder, word, value: builder.store_atomic(
        value, _at(builder, word), "release", WORD_BYTES
    ),
    machine.copy_block: lambda builder, target, source, words: cgutils.raw_memcpy(
        builder, _at(builder, target), _at(builder, source), words, WORD_BYTES
    ),
    machine.zero_block: lambda builder, target, words: cgutils.memset(
        builder, _at(builder, target), builder.mul(words, WORD(WORD_BYTES)), 0
    ),
    machine.relax: _relax,
    machine.unwind: _unwind,
    machine.prefetch: lambda builder, at: _prefetch(builder, at, 0),
    machine.prefetch_to_write: lambda builder, at: _prefetch(builder, at, 1),
    machine.call_c: lambda builder, function, *values: builder.call(
        _at(builder, function, ir.FunctionType(WORD, [WORD] * len(values))), values
    ),
}


def _define_machine(function: Callable[..., Any], generate: Callable[..., Any]) -> None:
    declared = signature_of(function)

    def typer(*given: Any) -> Any:
        pairs = zip(declared.args, given, strict=True)
        return declared.return_type(
            *(one if isinstance(wanted, PointerType) else wanted for wanted, one in pairs)
        )

    def lower(context: Any, builder: Any, signature: Any, *values: Any) -> Any:
        result = generate(builder, *values)
        return context.get_dummy_value() if declared.return_type == types.none else result

    define(function, typer, lower)


def _declaration(context: Any, builder: Any, function: Callable[..., Any]) -> ir.Function:
    prototype = ir.FunctionType(OUTCOME, map(context.get_argument_type, signature_of(function).args))
    return cgutils.get_or_insert_function(builder.module, prototype, machine.symbol_of(function))


def _define_call(function: Callable[..., Any]) -> None:
    """A call only names its target, so functions are translated one by one, in any order."""

    def call(context: Any, builder: Any, signature: Any, *values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        arguments = [context.get_value_as_argument(builder, *pair) for pair in pairs]
        outcome = builder.call(_declaration(context, builder, function), arguments)
        _unwind(builder, builder.extract_value(outcome, 1))
        word, result = builder.extract_value(outcome, 0), context.get_value_type(signature.return_type)
        if signature.return_type == types.none:
            return context.get_dummy_value()
        return builder.trunc(word, BIT) if result == BIT else builder.bitcast(word, result)

    define(function, lambda *given: signature_of(function), call)


def _attempt(context: Any, builder: Any, signature: Any, address: Any, *values: Any) -> Any:
    target = _at(builder, address, ir.FunctionType(OUTCOME, [WORD] * len(values)))
    return builder.not_(builder.extract_value(builder.call(target, values), 1))


def extend_numba() -> None:
    """Call it once the kernel's modules are imported."""
    POINTERS["Pointer"] = pointers.Pointer
    _define_operators()
    _define_records()
    for function, generate in MACHINE.items():
        _define_machine(function, generate)
    for function in machine.FUNCTIONS:
        _define_call(function)
    define(machine.attempt, lambda address, *given: types.boolean(types.int64, *given), _attempt)
    define(
        machine.address_of,
        types.int64,
        lambda context, builder, signature, function: builder.ptrtoint(
            _declaration(context, builder, signature.args[0].typing_key), WORD
        ),
    )
