"""All ranks of a job write one capture, and two jobs never mix."""

import os
from pathlib import Path

import pytest

from harness import ACCELKIT, ROOT, accelkit, profile, program, range_counts, run, table

LAUNCHERS = {
    "Open MPI": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "3"],
    "MPICH": ["mpirun.mpich", "-n", "3"],
}


@pytest.fixture(params=LAUNCHERS)
def launcher(request):
    return LAUNCHERS[request.param]


def job():
    return [program("ranges"), "plain", 2]


def ranks_in(capture):
    return sorted({rank for (rank,) in table("range_list", ["Rank"], capture)})


def as_rank(rank, step, *flags, **options):
    """One task of a Slurm step of three."""
    slurm = {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": str(step), "SLURM_STEP_NUM_TASKS": "3"}
    return profile(*job(), flags=flags, env={**slurm, "SLURM_PROCID": str(rank)}, **options)


@pytest.mark.parametrize("where", ["inside", "outside"])
def test_one_capture_and_one_overview(launcher, where):
    ours = [ACCELKIT, "profile", "--"]
    command = [*launcher, *ours] if where == "inside" else [*ours, *launcher]
    message = run(*command, *job()).stderr
    (capture,) = os.listdir()
    assert message.count("Saved in") == 1 and "on 3 ranks" in message and "accelkit:" not in message
    assert ranks_in(capture) == [0, 1, 2] and range_counts(capture) == {":tick": 6}


def test_a_second_launch_is_refused_numbered_or_replaces(launcher):
    for _ in range(2):
        run(*launcher, ACCELKIT, "profile", *job())
    first, second = sorted(os.listdir())
    assert range_counts(first) == range_counts(second) == {":tick": 6}

    again = run(*launcher, ACCELKIT, "profile", "-o", first, "touch", "ran", status=None)
    assert again.returncode != 0 and not Path("ran").exists()
    run(*launcher, ACCELKIT, "profile", "-o", first, "--force", program("ranges"), "plain", 5)
    assert range_counts(first) == {":tick": 15}


@pytest.mark.parametrize("where", ["inside", "outside"])
def test_a_choice_of_ranks(launcher, where):
    ours = [ACCELKIT, "profile", "-o", "cap", "--ranks", "1-2", "--"]
    result = run(*([*launcher, *ours] if where == "inside" else [*ours, *launcher]), *job())
    assert result.stdout.count("done") == 3 and "Missing" not in result.stderr
    assert ranks_in("cap") == [1, 2]


def test_ranks_come_in_any_order_and_the_last_prints():
    assert as_rank(2, step=0).stderr == ""
    assert "Missing ranks, of 3: 0-1" in accelkit("report", "cap").stderr
    assert "another run's" in as_rank(0, step=1, status=1).stderr
    assert "capture of rank 2" in as_rank(2, step=0, status=1).stderr
    assert as_rank(0, step=0).stderr.startswith("Rank 0 is in cap;")
    assert "on 3 ranks" in as_rank(1, step=0).stderr


@pytest.mark.parametrize(
    ("rank", "others", "job_id"),
    [
        ("PMI_RANK", {"MPI_LOCALRANKID": "0", "PMI_SIZE": "2"}, "I_MPI_HYDRA_UUID"),
        ("MVP_COMM_WORLD_RANK", {"MVP_COMM_WORLD_SIZE": "2"}, "MPIRUN_ID"),
        # On a Cray, and with Spectrum MPI, Flux sets others' variables, but no size in those.
        ("FLUX_TASK_RANK PALS_RANKID", {"FLUX_JOB_SIZE": "2"}, "FLUX_JOB_ID_PATH"),
        ("FLUX_TASK_RANK OMPI_COMM_WORLD_RANK", {"FLUX_JOB_SIZE": "2"}, "FLUX_JOB_ID"),
        ("PALS_RANKID", {"PMI_SIZE": "2"}, "PALS_APID"),
    ],
)
def test_other_launchers_jobs_are_told_apart(rank, others, job_id):
    def start(number, launch, **options):
        env = {**others, **dict.fromkeys(rank.split(), str(number)), job_id: launch}
        return profile(*job(), env=env, **options).stderr

    assert start(0, "a").startswith("Rank 0 is in cap;")
    assert "another run's" in start(1, "b", status=1)
    assert "on 2 ranks" in start(1, "a")


def test_hydra_with_a_pmi_port():
    profile(*LAUNCHERS["MPICH"], "-pmi-port", *job())
    assert ranks_in("cap") == [0, 1, 2]


def test_a_batch_script_is_not_a_rank():
    assert "Saved in" in profile(*job(), env={"SLURM_PROCID": "0", "SLURM_NTASKS": "8"}).stderr


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="a throw-away Slurm needs root")
def test_under_slurm():
    script = """
        srun -n 2 -O "$0" profile -o inside -- "$@"
        "$0" profile -o outside -- srun -n 2 -O "$@"
        ! srun -n 2 -O "$0" profile -o inside -- "$@"
    """
    result = run(ROOT / "scripts/one-node-slurm", "sh", "-ec", script, ACCELKIT, *job())
    assert result.stderr.count("Saved in") == 2
    assert ranks_in("inside") == ranks_in("outside") == [0, 1]
    assert range_counts("inside") == {":tick": 4}


def test_a_restart_gets_a_capture_of_its_own():
    for restarts in "01":
        profile(*job(), env={"TORCHELASTIC_RESTART_COUNT": restarts})
    assert range_counts("cap") == range_counts("cap.restart-1") == {":tick": 2}


def test_a_process_outside_the_launcher_does_not_pass_for_rank_0():
    script = '"$@"; RANK=1 LOCAL_RANK=1 WORLD_SIZE=2 "$@"'
    assert "Missing ranks, of 2: 0." in profile("sh", "-c", script, "sh", *job()).stderr
