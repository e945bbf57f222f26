"""A product of contiguous float16 matrices, in Triton."""

import os
from typing import Any

import torch
import triton
import triton.language as tl

# Triton's interpreter runs kernels on the CPU, which shows that they are right but not their speed.
DEVICE = "cpu" if os.environ.get("TRITON_INTERPRET") == "1" else "cuda"


@triton.jit  # type: ignore[misc]
def matmul_kernel(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    M: int,
    N: int,
    K: int,
    TILE_M: tl.constexpr,
    TILE_N: tl.constexpr,
    TILE_K: tl.constexpr,
    BAND: tl.constexpr,
) -> None:
    # The first axis varies fastest, so BAND programs in a row share a tile of B in the L2 cache.
    top = (tl.program_id(2) * BAND + tl.program_id(0)) * TILE_M
    if top >= M:
        return
    rows = top + tl.arange(0, TILE_M)[:, None]
    columns = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)[None, :]
    sums = tl.zeros((TILE_M, TILE_N), tl.float32)
    for start in range(0, K, TILE_K):
        across = start + tl.arange(0, TILE_K)[None, :]
        down = start + tl.arange(0, TILE_K)[:, None]
        left = tl.load(a + rows * K + across, (rows < M) & (across < K), 0.0)
        right = tl.load(b + down * N + columns, (down < K) & (columns < N), 0.0)
        sums = tl.dot(left, right, sums)
    tl.store(c + rows * N + columns, sums.to(tl.float16), (rows < M) & (columns < N))


def multiply(
    a: torch.Tensor, b: torch.Tensor, c: torch.Tensor, kernel: Any = matmul_kernel, **settings: Any
) -> None:
    """Sets c to a @ b. The settings are the kernel's constants, num_warps and num_stages."""
    (m, k), n = a.shape, b.shape[1]

    def grid(given: dict[str, Any]) -> tuple[int, int, int]:
        band = given["BAND"]
        return band, triton.cdiv(n, given["TILE_N"]), triton.cdiv(m, band * given["TILE_M"])

    kernel[grid](a, b, c, m, n, k, **settings)


def problem(M: int, N: int, K: int) -> tuple[torch.Tensor, ...]:
    """Returns two random matrices, room for their product, and the right product."""
    torch.manual_seed(0)
    a = torch.randn(M, K, device=DEVICE).half()
    b = torch.randn(K, N, device=DEVICE).half()
    return a, b, a.new_empty(M, N), (a.float() @ b.float()).half()
