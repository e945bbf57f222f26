"""Under real launchers, each rank reads back what it really got."""

import os
import socket
from pathlib import Path

import pytest

from harness import ACCELKIT, ROOT, accelkit, run
from nodes import CPUS, PROBE, probed

RUN = [ACCELKIT, "run"]
# Launchers use hwloc too, and must see the real machine.
ON_NODE = ["env", "HWLOC_FSROOT=root", *RUN]
OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--host", "localhost:4"]
MPICH = ["mpirun.mpich"]
FIRST, SECOND = CPUS[:1], CPUS[1:]


def ranks(result, key):
    found = [probed(line) for line in result.stdout.splitlines()]
    return sorted(found, key=lambda rank: int(rank[1].get(key, 0)))


def seen(result, key, name="CUDA_VISIBLE_DEVICES"):
    return [(cpus, env.get(name)) for cpus, env in ranks(result, key)]


@pytest.fixture(params=["Open MPI", "MPICH"])
def mpi(request):
    """The launcher, and the variable with a rank's number."""
    return (
        (OPEN_MPI, "OMPI_COMM_WORLD_RANK") if request.param == "Open MPI" else (MPICH, "PMI_RANK")
    )


@pytest.mark.parametrize(
    "between", [[], ["sh", "-c", '"$@"; true', "sh"], [*ON_NODE, "-q", "--"]], ids=range(3)
)
def test_mpi_ranks_get_a_core_and_the_gpu_beside_it(crossed, mpi, between):
    launcher, key = mpi
    result = run(*launcher, "-n", 2, *between, *ON_NODE, "--", *PROBE)
    assert seen(result, key) == [(FIRST, "1"), (SECOND, "0")]
    assert {env["OMP_NUM_THREADS"] for _, env in ranks(result, key)} == {"1"}
    assert result.stderr.count("only its own GPUs") == (0 if "-q" in between else 1)


def test_a_sole_rank_keeps_everything(crossed, mpi):
    launcher, key = mpi
    result = run(*launcher, "-n", 1, *ON_NODE, "--", *PROBE)
    assert seen(result, key) == [(CPUS, None)] and "accelkit" not in result.stderr
    assert seen(result, key, "MKL_NUM_THREADS") == [(CPUS, "2")]


def test_without_a_mask_the_cpus_move(crossed, mpi):
    launcher, key = mpi
    result = run(*launcher, "-n", 2, *ON_NODE, "--gpu-mask", "off", "--", *PROBE)
    assert seen(result, key) == [(SECOND, None), (FIRST, None)]


def test_an_outer_taskset_and_device_list_hold(crossed, mpi):
    launcher, key = mpi
    crossed.nvidia("0000:c3:00.0", package=0, minor=2)
    command = ["taskset", "-c", CPUS[1], *launcher, "-n", 2, *ON_NODE, "--", *PROBE]
    result = run(*command, env={"CUDA_VISIBLE_DEVICES": "0,2"})
    assert seen(result, key) == [(SECOND, "0"), (SECOND, "2")]


def test_the_users_own_binding_stays(crossed, mpi):
    launcher, key = mpi
    bare, placed = (
        run(*launcher, "-n", 1, "-bind-to", "hwthread", *ours, *PROBE) for ours in ([], ON_NODE)
    )
    assert seen(placed, key) == seen(bare, key) and len(seen(bare, key)[0][0]) == 1


@pytest.mark.parametrize("options", ["--cpus-per-rank 1", "--ppr 1:core"])
def test_open_mpis_older_ways_to_bind(options):
    command = ["mpirun.openmpi", "--allow-run-as-root", "-n", 1, *options.split()]
    assert seen(run(*command, *RUN, *PROBE), "") == seen(run(*command, *PROBE), "")


@pytest.mark.parametrize(
    ("options", "env", "wanted"),
    [
        ("--report-bindings --map-by ppr:1:node", {}, CPUS),
        ("--bindto core", {}, FIRST),
        ("--mapby slot:PE=1", {}, FIRST),
        ("--prtemca hwloc_default_binding_policy core", {}, FIRST),
        ("", {"PRTE_MCA_bindto": "core"}, FIRST),
        ("", {"PRTE_MCA_mapby": ":oversubscribe"}, CPUS),
    ],
)
def test_open_mpi_5_keeps_its_settings_from_the_ranks(node, options, env, wanted):
    Path("prterun").write_text(
        f"shift {len(options.split())}; env -i OMPI_COMM_WORLD_LOCAL_RANK=0 "
        f'OMPI_COMM_WORLD_LOCAL_SIZE=1 HWLOC_FSROOT=root taskset -c {CPUS[0]} "$@"; true'
    )
    result = run("sh", "prterun", *options.split(), *RUN, *PROBE, env=env)
    assert probed(result.stdout)[0] == wanted


def test_a_wrappers_gpus_are_not_split_again(crossed):
    crossed.nvidia("0000:c3:00.0", package=0, minor=2)
    crossed.nvidia("0000:c4:00.0", package=1, minor=3)
    wrapper = ["sh", "-c", 'CUDA_VISIBLE_DEVICES=$PMI_RANK,$((PMI_RANK + 2)) exec "$@"', "sh"]
    result = run(*MPICH, "-n", 2, *wrapper, *ON_NODE, "--", *PROBE)
    assert seen(result, "PMI_RANK") == [(SECOND, "0,2"), (FIRST, "1,3")]


@pytest.mark.parametrize(
    "env",
    [
        {"PALS_LOCAL_RANKID": "1", "PALS_LOCAL_SIZE": "2"},
        {"MV2_COMM_WORLD_LOCAL_RANK": "1", "MV2_COMM_WORLD_LOCAL_SIZE": "2"},
        {"MVP_COMM_WORLD_LOCAL_RANK": "1", "MVP_COMM_WORLD_LOCAL_SIZE": "2"},
        {"FLUX_TASK_LOCAL_ID": "1", "FLUX_JOB_SIZE": "7", "FLUX_JOB_NNODES": "4"},
        {"SLURM_LOCALID": "1", "SLURM_STEP_TASKS_PER_NODE": "4(x2),2,1", "SLURM_NODEID": "2"},
        {"SLURM_LOCALID": "1", "SLURM_STEP_TASKS_PER_NODE": "2", "PALS_LOCAL_RANKID": "1"},
        {
            "MPI_LOCALRANKID": "1",
            "MPI_LOCALNRANKS": "2",
            "SLURM_LOCALID": "0",
            "SLURM_STEP_TASKS_PER_NODE": "1",
        },
    ],
)
def test_other_launchers_variables(crossed, env):
    assert seen(run(*ON_NODE, *PROBE, env=env), "") == [(SECOND, "0")]


def test_overrides(crossed):
    env = {
        "PALS_LOCAL_RANKID": "1",
        "PALS_LOCAL_SIZE": "2",
        "MPI_LOCALRANKID": "0",
        "MPI_LOCALNRANKS": "2",
    }
    assert seen(run(*ON_NODE, *PROBE, env=env), "") == [(FIRST, "1")]
    assert seen(run(*ON_NODE, "--launcher", "pals", *PROBE, env=env), "") == [(SECOND, "0")]
    assert seen(run(*ON_NODE, "--launcher", "none", *PROBE, env=env), "") == [(CPUS, None)]
    assert seen(run(*ON_NODE, "--local-rank", "1/2", *PROBE), "") == [(SECOND, "0")]
    assert seen(run(*ON_NODE, "--cpu-bind", "off", *PROBE, env=env), "") == [(CPUS, "1")]


def test_a_batch_script_is_no_rank(crossed):
    assert seen(run(*ON_NODE, *PROBE, env={"SLURM_LOCALID": "0", "SLURM_NTASKS": "2"}), "") == [
        (CPUS, None)
    ]


def test_a_script_that_sets_local_rank_gets_no_mask(crossed):
    env = {"LOCAL_RANK": "1", "SLURM_LOCALID": "1", "SLURM_STEP_TASKS_PER_NODE": "2"}
    assert seen(run(*ON_NODE, *PROBE, env=env), "") == [(FIRST, None)]


@pytest.mark.parametrize(
    ("binding", "mask"),
    [
        ("gpu:per_task:2", None),
        ("gres/nic:none+gres/gpu:verbose,single:1", None),
        ("gres/nic:none+gres/gpu:verbose,closest", "0"),
        ("gres/gpu:none", "0"),
        ("gres/nic:closest", "0"),
    ],
)
def test_slurms_own_gpu_binding_stays(crossed, binding, mask):
    env = {"SLURM_LOCALID": "1", "SLURM_STEP_TASKS_PER_NODE": "2", "SLURMD_TRES_BIND": binding}
    assert seen(run(*ON_NODE, *PROBE, env=env), "") == [(SECOND, mask)]


@pytest.mark.parametrize(("given", "wanted"), [("0,1", "0"), ("1", "1")])
def test_the_gpus_that_flux_gives_a_job_are_divided(crossed, given, wanted):
    crossed.nvidia("0000:c3:00.0", package=0, minor=2)
    crossed.nvidia("0000:c4:00.0", package=1, minor=3)
    env = {"FLUX_TASK_LOCAL_ID": "1", "FLUX_JOB_SIZE": "2", "CUDA_VISIBLE_DEVICES": given}
    assert [mask for _, mask in seen(run(*ON_NODE, *PROBE, env=env), "")] == [wanted]


@pytest.mark.parametrize("prefix", ["MV2_", "MVP_"])
def test_mvapich_is_kept_from_binding_again(prefix):
    def affinity(*options, **more):
        env = {"COMM_WORLD_LOCAL_RANK": "1", "COMM_WORLD_LOCAL_SIZE": "2", **more}
        result = run(*RUN, *options, *PROBE, env={prefix + name: env[name] for name in env})
        return probed(result.stdout)[1].get(f"{prefix}ENABLE_AFFINITY")

    assert affinity() == "0" and affinity(ENABLE_AFFINITY="1") == "1"
    assert affinity(CPU_MAPPING="1:0") is None and affinity("--cpu-bind", "off") is None


@pytest.mark.parametrize("size", ["1", "x", "", "-2"])
def test_variables_that_make_no_sense(size):
    result = run(*RUN, "true", env={"PALS_LOCAL_RANKID": "1", "PALS_LOCAL_SIZE": size}, status=1)
    assert f"PALS_LOCAL_SIZE={size};" in result.stderr and "--local-rank" in result.stderr


def test_outside_a_launcher_nothing_is_restricted(crossed):
    result = run(*ON_NODE, "--reserve", CPUS[0], "--", *MPICH, "-n", 2, *PROBE)
    assert seen(result, "PMI_RANK", "OMP_NUM_THREADS") == [(CPUS, None)] * 2
    assert "mpirun ... accelkit run -- PROGRAM" in result.stderr


def test_the_program_takes_our_place():
    script = 'echo $$; printf "[%s]" "$@"; cat; exit 7'
    outer = ["sh", "-c", 'echo $$; exec "$@"', "sh"]
    result = run(*outer, *RUN, "sh", "-c", script, "sh", "a b", "", "*", "-n", input="in", status=7)
    before, after, rest = result.stdout.split("\n")
    assert before == after and rest == "[a b][][*][-n]in" and result.stderr == ""


def test_programs_that_cannot_run():
    Path("text").write_text("")
    assert "command not found" in accelkit("run", "--", "no-such-program", status=127).stderr
    assert "not an executable" in accelkit("run", "-n", 2, "./text", status=126).stderr
    assert "needs a program" in accelkit("run", status=2).stderr


def test_memory_is_bound_only_on_request():
    def policy(*options):
        return accelkit("run", *options, "head", "-n", "1", "/proc/self/numa_maps").stdout.split()[
            1
        ]

    assert policy().startswith(("default", "prefer"))
    assert policy("--memory", "bind").startswith("bind:")
    assert policy("--memory", "interleave").startswith("interleave:")


@pytest.fixture
def torchrun(torch_python):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = ["--master_addr=127.0.0.1", f"--master_port={probe.getsockname()[1]}"]
    return [
        torch_python,
        "-m",
        "torch.distributed.run",
        "--nproc_per_node=2",
        *address,
        "--no-python",
    ]


@pytest.mark.parametrize("options", [[], ["--virtual-local-rank"]])
def test_under_torchrun(crossed, torchrun, options):
    result = run(*torchrun, *options, *ON_NODE, "--", *PROBE)
    masks = ["0", "1"] if options else [None, None]
    assert seen(result, "RANK") == [(SECOND, masks[0]), (FIRST, masks[1])]


def test_torchruns_one_thread_is_not_the_users(torchrun):
    command = [*torchrun, *RUN, "--", *PROBE]
    assert {count for _, count in seen(run(*command), "RANK", "MKL_NUM_THREADS")} == {"1"}
    users = run(*command, env={"OMP_NUM_THREADS": "1"})
    assert {count for _, count in seen(users, "RANK", "MKL_NUM_THREADS")} == {None}
    assert "--no-python accelkit run" in run(*RUN, "--", *torchrun, "true").stderr


def test_our_own_ranks_can_form_a_process_group(torchrun):
    script = (
        "import torch, torch.distributed as d; d.init_process_group('gloo'); "
        "t = torch.ones(1); d.all_reduce(t); assert t.item() == 2; d.destroy_process_group()"
    )
    run(*RUN, "-n", 2, torchrun[0], "-c", script, env={"GLOO_SOCKET_IFNAME": "lo"})


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="a throw-away Slurm needs root")
@pytest.mark.parametrize(
    ("nodes", "launch", "wanted"),
    [
        (1, "srun -n 2", [(FIRST, "1"), (SECOND, "0")]),
        (1, "srun -n 2 --cpu-bind=none", [(FIRST, "1"), (SECOND, "0")]),
        (1, "srun -n 2 --cpu-bind=map_cpu:{1},{0}", [(SECOND, "0"), (FIRST, "1")]),
        (1, "srun -n 2 --cpu-bind=cores,mask_cpu:{3:x},{2:x}", [(SECOND, "0"), (FIRST, "1")]),
        (1, "srun -n 1", [(FIRST, None)]),
        (
            1,
            "mpirun.mpich -launcher fork -n 1 srun -n 2 --cpu-bind=none",
            [(FIRST, "1"), (SECOND, "0")],
        ),
        (4, "srun -N 4 -n 7 --cpu-bind=none", [(FIRST, "1"), (SECOND, "0")] * 3 + [(FIRST, None)]),
    ],
)
def test_under_slurm(crossed, nodes, launch, wanted):
    masks = [1 << cpu for cpu in CPUS]
    slurm = [ROOT / "scripts/one-node-slurm", *launch.format(*CPUS, *masks).split()]
    result = run(*slurm, *ON_NODE, "--", *PROBE, env={"SLURM_TEST_NODES": str(nodes)})
    assert seen(result, "SLURM_PROCID") == wanted


def test_a_stale_local_rank_is_not_believed(crossed):
    result = run(*MPICH, "-n", 2, *ON_NODE, *PROBE, env={"LOCAL_RANK": "0"})
    assert seen(result, "PMI_RANK") == [(SECOND, None), (FIRST, None)]


def test_a_list_that_the_launcher_passes_on_is_divided(crossed):
    crossed.nvidia("0000:c3:00.0", package=0, minor=2)
    crossed.nvidia("0000:c4:00.0", package=1, minor=3)
    result = run(*MPICH, "-genv", "CUDA_VISIBLE_DEVICES", "0,1", "-n", 2, *ON_NODE, *PROBE)
    assert seen(result, "PMI_RANK") == [(FIRST, "1"), (SECOND, "0")]


def test_ranks_started_by_open_mpis_only_rank_get_the_whole_node(crossed):
    result = run(*OPEN_MPI, "-n", 1, *ON_NODE, "-n", 2, *PROBE)
    assert seen(result, "RANK") == [(SECOND, None), (FIRST, None)]


def test_a_program_named_like_a_launcher_is_placed():
    Path("flux.x").symlink_to("/bin/true")
    assert accelkit("run", "./flux.x", "run").stderr == ""
