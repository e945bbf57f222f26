"""Multiplies with what `accelkit tune --cover 3 matmul.toml` found. usage: use_best.py M N K"""

import runpy
import sys
from pathlib import Path

import torch
import triton
from tiled_matmul import matmul_kernel, multiply, problem

# A project would copy best.py among its sources, and import it.
best = runpy.run_path(str(Path(__file__).parent / "matmul.tune/best.py"))
m, n, k = map(int, sys.argv[1:])
a, b, c, expected = problem(m, n, k)

# The rule picks a configuration for any shape, without a measurement.
settings = best["choose"](M=m, N=n, K=k)
multiply(a, b, c, **settings)
torch.testing.assert_close(c, expected, rtol=0.01, atol=0.1)
print("The rule chose", settings)

# Or else Triton times the few configurations of the cover whenever it meets a new shape.
if a.is_cuda:
    tuned = triton.autotune(configs=best["triton_configs"](), key=["M", "N", "K"])(matmul_kernel)
    multiply(a, b, c.zero_(), tuned)
    torch.testing.assert_close(c, expected, rtol=0.01, atol=0.1)
    print("Triton chose", tuned.best_config)
