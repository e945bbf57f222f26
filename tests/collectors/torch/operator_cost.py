"""Prints what a tiny operator takes, in nanoseconds: operator_cost.py [torch.profiler]."""

import contextlib
import sys
import time

import torch

CALLS = 5000


def measure(context):
    tensor = torch.ones(1)
    start = time.thread_time_ns()
    with context:
        for _ in range(CALLS):
            tensor.neg_()
        running = time.thread_time_ns() - start
    return running // CALLS, (time.thread_time_ns() - start) // CALLS


def context():
    if sys.argv[1:] == ["torch.profiler"]:
        return torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU])
    return contextlib.nullcontext()


running, with_stop = zip(*(measure(context()) for _ in range(20)))  # noqa: B905
print(min(running), min(with_stop))
