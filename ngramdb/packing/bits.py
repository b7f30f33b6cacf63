"""What kernels are made of: loads, prefetches, and the readers of the three kinds of column."""

from contextlib import suppress
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from ngramdb.packing.kernel_cache import KernelCache
from ngramdb.packing.layout import ADDRESS, CHILDREN, COUNT, RECORDS, SIDE, WIDTH

# Child offsets are stored in blocks of 2**BLOCK_BITS, with their lowest LOW_BITS bits in the nodes' records.
BLOCK_BITS, LOW_BITS = 8, 8
BLOCK, LOW_MASK = 1 << BLOCK_BITS, (1 << LOW_BITS) - 1
Links = tuple[int, int, int, int]

# Kernels declare their inputs read-only, so that one compiled version serves Arrow's arrays and NumPy's.
Table = types.Array(types.int64, 3, "C")
Bytes, Ids, Nodes, Logs = (
    types.Array(item, 1, "C", readonly=True) for item in (types.uint8, types.int32, types.int64, types.float64)
)


def kernel(*arguments: Any) -> Any:
    """Compile a function for these argument types, or for those of its calls, and keep it on disk."""

    def decorate(function: Any) -> Any:
        dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
        # With no folder to write to, it is compiled in every process.
        with suppress(RuntimeError):
            dispatcher._cache = KernelCache(function)
        if arguments:
            dispatcher.compile(arguments)
            dispatcher.disable_compile()
        return dispatcher

    return decorate


def inline(function: Any) -> Any:
    """Compile a function into the kernels that call it."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(error_model="numpy", forceinline=True, **options)(function)


def _loader(item: Any) -> Any:
    @intrinsic
    def load(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return builder.load(builder.inttoptr(arguments[0], context.get_value_type(item).as_pointer()), align=1)

        return item(types.int64), generate

    return load


load, load_byte, load_single, load_double = map(_loader, (types.int64, types.uint8, types.float32, types.float64))


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        # For reading, into every level of the data cache.
        builder.call(function, [builder.inttoptr(arguments[0], pointer), flag(0), flag(3), flag(1)])
        return context.get_dummy_value()

    return types.void(types.int64), generate


@intrinsic
def _atomic_or(_: Any, address: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        builder.atomic_rmw("or", builder.inttoptr(arguments[0], ir.IntType(8).as_pointer()), arguments[1], "monotonic")
        return context.get_dummy_value()

    return types.void(types.int64, types.uint8), generate


@intrinsic
def _store(_: Any, address: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        builder.store(arguments[1], builder.inttoptr(arguments[0], ir.IntType(64).as_pointer()), align=1)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64), generate


@intrinsic
def _pick(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, marked so that the compiler does not make a branch of it."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        choice = builder.select(*arguments)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    item = types.unliteral(yes)
    return item(types.boolean, item, item), generate


leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros
pick: Any = _pick
store: Any = _store
prefetch: Any = _prefetch
atomic_or: Any = _atomic_or


@inline
def column(table: np.ndarray, n: int, name: int) -> tuple[int, int, int]:
    return table[n, name, ADDRESS], table[n, name, WIDTH], table[n, name, SIDE]


@inline
def field(address: int, width: int, index: int) -> int:
    """A whole number of at most 56 bits."""
    bit = index * width
    return (load(address + (bit >> 3)) >> (bit & 7)) & ((1 << width) - 1)


@inline
def prefetch_field(address: int, width: int, index: int) -> None:
    """Ask for both ends of what reading this field and the next may load, since it may span two cache lines."""
    start = address + (index * width >> 3)
    prefetch(start)
    prefetch(start + 12)


@inline
def value(address: int, width: int, palette: int, index: int) -> float:
    """A log10 value: a float, or a code into a palette."""
    if palette:
        return load_double(palette + 8 * field(address, width, index))
    return load_double(address + 8 * index) if width == 64 else np.float64(load_single(address + 4 * index))


@inline
def keys_of(table: np.ndarray, n: int) -> tuple[int, int, int]:
    """The address and width of a level's records, and how far to shift one to get its word."""
    return table[n, RECORDS, ADDRESS], table[n, RECORDS, WIDTH], LOW_BITS if table[n, CHILDREN, COUNT] else 0


@inline
def links_of(table: np.ndarray, n: int) -> Links:
    """What `children` needs to know of a level."""
    return table[n, RECORDS, ADDRESS], table[n, RECORDS, WIDTH], table[n, CHILDREN, ADDRESS], table[n, CHILDREN, SIDE]


@inline
def _block_of(links: Links, node: int) -> tuple[int, int, int]:
    """The base of a node's block, and the address and width of its high bits."""
    # An entry of the index is the base, and the sum of the widths of the blocks before it.
    entry = links[3] + 16 * (node >> BLOCK_BITS)
    before = load(entry + 8)
    return load(entry), links[2] + before * (BLOCK // 8), load(entry + 24) - before


@inline
def _offset(links: Links, block: tuple[int, int, int], node: int) -> int:
    high = field(block[1], block[2], node & (BLOCK - 1))
    return node + block[0] + (high << LOW_BITS) + (field(links[0], links[1], node) & LOW_MASK)


@inline
def children(links: Links, node: int) -> tuple[int, int]:
    """Where a node's children begin and end in the next level."""
    block = _block_of(links, node)
    start = _offset(links, block, node)
    if (node + 1) & (BLOCK - 1) == 0:
        block = _block_of(links, node + 1)
    return start, _offset(links, block, node + 1)


@inline
def prefetch_entry(links: Links, node: int) -> None:
    prefetch(links[3] + 16 * (node >> BLOCK_BITS))
    prefetch(links[3] + 16 * (node >> BLOCK_BITS) + 24)


@inline
def prefetch_high_bits(links: Links, node: int) -> None:
    _, address, width = _block_of(links, node)
    prefetch_field(address, width, node & (BLOCK - 1))


@inline
def scramble(number: int) -> int:
    """Spread each bit over all 64. Files depend on these values: a change needs a new layout version."""
    number = (number ^ ((number >> 32) & 0xFFFFFFFF)) * 0x3C79AC492BA7B653
    number = (number ^ ((number >> 32) & 0xFFFFFFFF)) * 0x1C69B3F74AC4AE35
    return number ^ ((number >> 32) & 0xFFFFFFFF)
