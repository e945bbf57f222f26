"""`run` and `profile` under DeepSpeed, Horovod and jsrun, with the variables that they set."""

import os
import sys
from pathlib import Path

import pytest

from harness import ACCELKIT, accelkit, program, run, table
from nodes import CPUS, PROBE, probed

VARIABLES = {
    "deepspeed": "RANK={rank} WORLD_SIZE=2 LOCAL_RANK={rank} LOCAL_SIZE=2 CROSS_RANK=0 "
    "CROSS_SIZE=1 MASTER_ADDR=127.0.0.1 MASTER_PORT=29500",
    "horovod": "HOROVOD_RANK={rank} HOROVOD_SIZE=2 HOROVOD_LOCAL_RANK={rank} HOROVOD_LOCAL_SIZE=2 "
    "HOROVOD_GLOO_RENDEZVOUS_ADDR=127.0.0.1 HOROVOD_GLOO_RENDEZVOUS_PORT={launch}",
    "jsrun": "JSM_NAMESPACE_RANK={rank} JSM_NAMESPACE_SIZE=2 JSM_NAMESPACE_LOCAL_RANK={rank} "
    "JSM_NAMESPACE_LOCAL_SIZE=2 LSB_JOBID=7 PMIX_NAMESPACE={launch}",
}
ONE_TASK = {
    "SLURM_JOB_ID": "7",
    "SLURM_STEP_ID": "0",
    "SLURM_PROCID": "0",
    "SLURM_LOCALID": "0",
    "SLURM_STEP_NUM_TASKS": "1",
    "SLURM_STEP_TASKS_PER_NODE": "1",
}
LAUNCH = """
import os, subprocess, sys
for rank in range(2):
    words = sys.argv[2].format(rank=rank, launch=os.getpid()).split()
    subprocess.run(["env", *words, *sys.argv[3:]], check=True)
"""
around = pytest.mark.parametrize("outer", [{}, ONE_TASK], ids=["alone", "in srun"])


def launch(launcher, *command, more="", **options):
    """Starts two ranks, one after the other, from a process that is named like DeepSpeed's."""
    name = "deepspeed.launcher.launch" if launcher == "deepspeed" else launcher
    variables = f"{VARIABLES[launcher]} {more}"
    return run(sys.executable, "-ISc", LAUNCH, name, variables, ACCELKIT, *command, **options)


def placed(result):
    ranks = [probed(line) for line in result.stdout.splitlines()]
    return [(cpus, env.get("CUDA_VISIBLE_DEVICES"), env["OMP_NUM_THREADS"]) for cpus, env in ranks]


@around
@pytest.mark.parametrize("launcher", ["deepspeed", "horovod"])
def test_ranks_move_to_the_gpu_of_their_number_and_nothing_is_hidden(crossed, launcher, outer):
    result = launch(launcher, "run", *PROBE, env=crossed.env | outer)
    assert placed(result) == [(CPUS[1:], None, "1"), (CPUS[:1], None, "1")]


@around
def test_jsruns_ranks_get_a_core_and_the_gpu_beside_it(crossed, outer):
    result = launch("jsrun", "run", *PROBE, env=crossed.env | outer)
    assert placed(result) == [(CPUS[:1], "1", "1"), (CPUS[1:], "0", "1")]


def test_the_gpus_that_deepspeed_includes_are_all_ranks(crossed):
    crossed.nvidia("0000:c3:00.0", package=0, minor=2)
    crossed.nvidia("0000:c4:00.0", package=1, minor=3)
    result = launch("deepspeed", "run", *PROBE, more="CUDA_VISIBLE_DEVICES=2,3", env=crossed.env)
    assert placed(result) == [(CPUS[:1], "2,3", "1"), (CPUS[1:], "2,3", "1")]


def test_open_mpi_inside_one_task_of_jsruns_is_believed(crossed):
    task = {"RANK": "0", "SIZE": "1", "LOCAL_RANK": "0", "LOCAL_SIZE": "1"}
    env = {f"JSM_NAMESPACE_{name}": value for name, value in task.items()}
    mpirun = ["mpirun.openmpi", "--allow-run-as-root", "--host", "localhost:2", "-n", 2]
    result = run(*mpirun, "env", "HWLOC_FSROOT=root", ACCELKIT, "run", *PROBE, env=env)
    assert sorted(placed(result)) == [(CPUS[:1], "1", "1"), (CPUS[1:], "0", "1")]


@around
@pytest.mark.parametrize("launcher", VARIABLES)
def test_each_launch_gets_one_capture_with_all_its_ranks(launcher, outer):
    for _ in range(2):
        result = launch(launcher, "profile", program("ranges"), "plain", 2, env=outer)
        assert result.stderr.count("on 2 ranks") == 1
    first, second = sorted(os.listdir())
    assert sorted(set(table("range_list", ["Rank"], second))) == [(0,), (1,)]
    refusal = launch(launcher, "profile", "-o", first, "true", env=outer, status=1)
    assert "another run's" in refusal.stderr


@pytest.mark.parametrize(
    ("launcher", "advice"),
    [
        ("deepspeed", "--no_python --no_local_rank accelkit run"),
        ("horovodrun", "accelkit run --gpu-mask off"),
        ("jsrun", "jsrun ... accelkit run"),
    ],
)
def test_outside_the_launcher_the_form_that_works_is_shown(launcher, advice):
    Path(launcher).symlink_to("/bin/true")
    assert advice in accelkit("run", f"./{launcher}").stderr


def test_the_option_that_deepspeed_adds_is_explained():
    assert "--no_local_rank" in accelkit("--local_rank=0", "run", "true", status=2).stderr
