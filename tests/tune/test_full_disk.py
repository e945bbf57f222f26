"""A full disk is no fault of the configuration that happened to run."""

import os
from pathlib import Path

import pytest

from harness import ACCELKIT, run
from specs import outcomes, winner, write_spec

FILL = "head -c 1800000 /dev/zero > disk/other"
CHECKS = {
    "files": {"output": "{dir}/out", "golden": "golden", "dtype": "int8"},
    "command": {"command": ["cmp", "{dir}/out", "golden"]},
}


def on_a_small_disk(script):
    """The script's `tune` has its folder on a disk of 2 MB."""
    Path("disk").mkdir()
    Path("golden").write_bytes(b"\1\2" * 200_000)
    unshare = ["unshare", "--mount"] + (["--map-root-user"] if os.geteuid() else [])
    mount = "mount -t tmpfs -o size=2m none disk"
    if run(*unshare, "sh", "-c", mount, status=None).returncode:
        pytest.skip("this user may not mount a tmpfs in a namespace of their own")
    tune = 'tune() { "$0" tune -o disk/t spec.toml "$@"; }'
    return run(
        *unshare, "sh", "-ec", f"{mount}; {tune}; {script}; cp -r disk/t spec.tune", ACCELKIT
    )


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("complaint", ["", "2> /dev/null"])
def test_a_disk_that_is_full_for_a_moment_costs_nothing(check, complaint):
    script = f"[ $x = 1 ] && mkdir once && {FILL}; cat golden > $dir/out {complaint}; rm disk/other"
    write_spec(f"{script}; echo ms=$x", {"x": [1, 2]}, verify=CHECKS[check])
    on_a_small_disk("tune")
    assert winner()["x"] == "1"


@pytest.mark.parametrize(("check", "complaint"), [("files", "2> /dev/null"), ("command", "")])
def test_an_output_that_was_cut_short_is_retried(check, complaint):
    script = f"[ $x = 1 -a -e busy ] && {FILL}; cat golden > $dir/out {complaint}; rm disk/other"
    write_spec(f"{script}; echo ms=$x", {"x": [1, 2]}, verify=CHECKS[check])
    message = on_a_small_disk("touch busy; tune; rm busy; tune --retry").stderr
    assert "crashed: its output was cut short, as on a full disk" in message
    assert winner()["x"] == "1"


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"launcher": ["mpirun.mpich", "-n", "1"]},
        {"inputs": ["golden"]},
        {"build": ["cp", "golden", "{build_dir}"]},
    ],
    ids=["run", "launcher", "inputs", "build"],
)
def test_a_disk_that_stays_full_stops_the_tuning(keys):
    write_spec("cat golden > $dir/out && echo ms=$x", {"x": [1, 2]}, **keys)
    message = on_a_small_disk(f"{FILL}; ! tune; rm disk/other; tune").stderr
    assert "disk/t is full" in message and outcomes() == {"1": "ok", "2": "ok"}


@pytest.mark.parametrize("check", CHECKS)
def test_a_short_output_on_a_disk_with_room_is_wrong(check):
    write_spec("head -c $x golden > $dir/out; echo ms=1", {"x": [99, 400000]}, verify=CHECKS[check])
    on_a_small_disk("tune")
    assert outcomes() == {"400000": "ok", "99": "wrong result"}
