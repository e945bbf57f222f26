"""Follows the README and each guide as a reader would.

The faults in the examples are planted by long sleeps or by counts, so the facts that are checked
hold on a loaded machine too. No time is checked, and no layout of a table.
"""

import os
import shlex
import shutil
from pathlib import Path

import pytest

from harness import ACCELKIT, ROOT
from launchers import use_this_host_only
from manual import FollowedPage, blocks_of, place_of

GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "docs/tutorial.md", *GUIDES]


@pytest.fixture(autouse=True)
def in_a_copy_of_the_examples(monkeypatch):
    use_this_host_only(monkeypatch)
    monkeypatch.setenv("PATH", str(ACCELKIT.parent), prepend=os.pathsep)
    shutil.copytree(ROOT / "examples", "my examples")
    monkeypatch.chdir("my examples/guides")


@pytest.fixture
def pytorch_on_path(torch_python, tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name, arguments in {"python": "", "torchrun": "-m torch.distributed.run"}.items():
        (folder / name).write_text(
            f'#!/bin/sh\nexec {shlex.quote(torch_python)} {arguments} "$@"\n'
        )
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("PET_LOCAL_ADDR", "127.0.0.1")  # torchrun's --local-addr
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    # On a large host, the threads of the math libraries would use up the guide's memory limit.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def follow(guide):
    return FollowedPage(ROOT / f"docs/guides/{guide}.md")


def test_every_guide_is_followed():
    for guide in GUIDES:
        assert f'follow("{guide.stem}")' in Path(__file__).read_text()


def test_few_commands_are_left_out():
    blocks = [block for page in PAGES for block in blocks_of(page)]
    assert len([block for block in blocks if block.reason_not_to_run]) <= 4
    # A block without a language could hide a command from the tests.
    assert {block.language for block in blocks} <= {"sh", "text", "python", "toml"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_quoted_code_is_in_the_examples(page):
    suffixes = {"python": "py", "toml": "toml"}
    for block in blocks_of(page):
        if block.language in suffixes:
            files = (ROOT / "examples").rglob(f"*.{suffixes[block.language]}")
            assert any(block.text in file.read_text() for file in files), block.text


@pytest.mark.records
def test_readme(monkeypatch):
    monkeypatch.chdir("..")
    Path("build/examples").mkdir(parents=True)
    shutil.copy(ACCELKIT.parents[1] / "examples/heat", "build/examples")
    page = FollowedPage(ROOT / "README.md")
    assert place_of("heat.c", "clEnqueueReadBuffer") in page.printed("accelkit profile")
    assert "diffuse" in Path("build/heat.html").read_text()


@pytest.mark.records
def test_slow_step(pytorch_on_path):
    page = follow("slow-step")
    sleep = place_of("guides/train.py", "time.sleep")
    # When a passing load makes the steps uneven, a prediction speaks of "a mean step".
    page.shows("-o slow --", "slow-input", f"{sleep} (__getitem__)", "Gain: a", "step falls")
    page.shows("critical_path", "__getitem__")
    page.shows("--scale", "step falls")
    page.shows("diff slow fast", "A step")
    page.shows("-r modules", "decoder.down")
    assert "slow-input" in Path("slow.html").read_text()


@pytest.mark.records
def test_hang(pytorch_on_path):
    page = follow("hang")
    waits, blocks = (place_of("guides/stall.py", code) for code in (".backward()", ".get()"))
    culprit = f"Rank 1 never entered it: it is in {blocks} (next_batch)."
    page.shows("-o hung", "Rank 0 waits in all_reduce", f"at {waits} (train).", culprit)
    page.shows("-r hang", "queue.py")
    page.shows("watch", culprit)


@pytest.mark.records
def test_out_of_memory(pytorch_on_path):
    page = follow("out-of-memory")
    holds, keeps = (place_of("guides/evaluate.py", code) for code in ("loss = ", "total += "))
    page.shows("-o full", "It ran out of memory", f"from {holds} (evaluate)", f"sum at {keeps}")
    page.shows("peak_memory full", "relu")
    page.shows("findings short", "memory-growth")
    assert "mean loss" in page.printed("-o mended")


@pytest.mark.records
def test_compare():
    page = follow("compare")
    page.shows("--budget", "The work took", "syncs 400 40")
    page.shows("--baseline", "more syncs: 40 before and 400 after")


def test_bind_ranks(pytorch_on_path):
    page = follow("bind-ranks")
    page.shows("plan -n 4", "NUMA 0 [0011] NVIDIA 2-3")
    page.shows("--reserve", "1-3 0 NVIDIA 2-3")
    page.shows("mpirun", "local rank 0 of 2", "local rank 1 of 2")
    assert page.printed("torchrun").count("local rank 1 of 2") == 2


@pytest.mark.records
def test_tune_kernel():
    page = follow("tune-kernel")
    page.shows("gemm.toml", "Tried 40 configurations: 40 ok", "Device time of a call", "verified")
    assert Path("gemm.tune/best.h").exists()
    page.shows("tune transpose.toml", "5 ok, 2 wrong result", "verified")
    page.shows("accelkit verify", "Failed: 16368 of 1048576 elements")
