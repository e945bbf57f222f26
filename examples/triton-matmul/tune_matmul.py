"""Runs the trials of matmul.toml."""

from functools import lru_cache, partial

from tiled_matmul import multiply, problem

import accelkit

latest_problem = lru_cache(maxsize=1)(problem)

for trial in accelkit.trials():
    a, b, c, expected = latest_problem(**trial.case)
    call = partial(multiply, a, b, c, **trial.parameters)
    trial.measure(call, output=c, expected=expected, inputs=[a, b])
