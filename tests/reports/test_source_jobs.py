"""Findings on real PyTorch jobs name the planted line."""

import json
import re
from pathlib import Path

import pytest

from harness import accelkit, profile, table
from lines import line_with
from pages import flame_paths, page_of

pytestmark = pytest.mark.records

TRAINING = """
import os, sys, time, torch
torch.set_num_threads(1)
fault = sys.argv[1]

class Data(torch.utils.data.Dataset):
    def __len__(self):
        return 24
    def __getitem__(self, index):
        if fault == "loader":
            time.sleep(0.05)  # loader
        if fault == "decoding":
            sum(range(3_000_000))  # decoding
        return torch.ones(8)

model = torch.nn.Linear(8, 8)
if "RANK" in os.environ:
    torch.distributed.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for step, batch in enumerate(torch.utils.data.DataLoader(Data(), num_workers=fault == "loader")):
    model(batch).sum().backward()
    optimizer.step()
    if fault == "saving" and step % 8 == 4:
        time.sleep(0.5)  # saving
    if fault == "straggler" and os.environ["RANK"] == "1":
        time.sleep(0.08)  # straggler
if "RANK" in os.environ:
    # PyTorch may abort if one of Gloo's threads still holds a tensor when Python ends.
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
"""

PAUSING = """
import time, torch
torch.set_num_threads(1)
x = torch.ones(600, 600)
for _ in range(60):
    with torch.profiler.record_function("step"):
        time.sleep(0.008)
        x @ x
"""

GENERATING = """
import sys, torch
torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(512, 2048), torch.nn.Linear(2048, 512))

@torch.no_grad()
def generate(text, has_cache):
    text = text.clone()
    for _ in range(24):
        text = torch.cat([text, model(text[-16:] if has_cache else text)[-16:]])

for _ in range(2):
    generate(torch.ones(16, 512), sys.argv[1] == "cache")
"""

LAUNCHER = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]


def places():
    return dict(table("findings", ["Rule", "Where"], "cap"))


@pytest.mark.parametrize(
    ("fault", "rule"),
    [("loader", "slow-input"), ("saving", "slow-steps"), ("straggler", "straggler")],
)
def test_a_planted_fault_gets_its_line(torch_python, fault, rule):
    Path("train.py").write_text(TRAINING)
    launcher = [*LAUNCHER, "--nproc_per_node", 2] if fault == "straggler" else []
    profile(torch_python, *launcher, "train.py", fault)
    line = [text.endswith(f"# {fault}") for text in TRAINING.splitlines()].index(True) + 1
    assert re.search(rf"at train\.py:{line} ", places()[rule])


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ("loader", "Remove the wait at {}, .* give the DataLoader more workers"),
        ("decoding", "Make {} cheaper, .* give the DataLoader workers"),
    ],
)
def test_the_advice_on_a_slow_loader_begins_with_its_slow_line(torch_python, fault, advice):
    Path("train.py").write_text(TRAINING)
    profile(torch_python, "train.py", fault)
    line = re.escape(f"train.py:{line_with(f'# {fault}', 'train.py')} (__getitem__)")
    assert re.match(
        advice.format(line), dict(table("findings", ["Rule", "Advice"], "cap"))["slow-input"]
    )


def test_a_line_has_one_time_in_the_page_and_in_diff(torch_python):
    Path("train.py").write_text(PAUSING)
    profile(torch_python, "train.py")
    number = line_with("time.sleep", "train.py")
    line = f"train.py:{number} (<module>)"
    page_of("cap")
    in_page = flame_paths("Host time by line")[line]
    compared = json.loads(accelkit("diff", "-f", "json", "cap", "cap").stdout)
    (in_diff,) = (row["After (ns)"] for row in compared if row["Name"] == line)
    assert in_page == pytest.approx(in_diff, rel=0.001)


@pytest.mark.parametrize("mode", ["cache", "none"])
def test_generating_is_counted_in_tokens_and_a_lost_cache_is_found(torch_python, mode):
    Path("chat.py").write_text(GENERATING)
    profile(torch_python, "chat.py", mode)
    assert accelkit("report", "cap").stdout.startswith("A token takes")
    assert len(table("steps", ["Step"], "cap")) == 48
    assert ("no-kv-cache" in places()) == (mode == "none")
