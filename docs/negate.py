"""Compiles a Triton kernel for gfx942 into Triton's cache. It needs no GPU."""

import triton  # type: ignore[import-not-found]
import triton.language as tl  # type: ignore[import-not-found]
from triton.backends.compiler import GPUTarget  # type: ignore[import-not-found]


def negate(x: tl.tensor, scale: tl.tensor, out: tl.tensor) -> None:
    index = tl.arange(0, 64)
    tl.store(out + index, (0.0 - tl.load(x + index)) * tl.load(scale + index))


source = triton.compiler.ASTSource(triton.jit(negate), {"x": "*fp32", "scale": "*fp32", "out": "*fp32"})
triton.compile(source, target=GPUTarget("hip", "gfx942", 64), options={"num_warps": 1})
