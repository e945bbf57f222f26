"""Ranks that were given the same list of GPUs divide it, and the others keep theirs."""

import os

import pytest

from harness import ACCELKIT, ROOT, run
from nodes import CPUS, PROBE, Node, probed

CUDA, ROCR = "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"
HALVES = ["0,1,2,3", "4,5,6,7"]


def eight_gpus(root="root", vendor="nvidia", can_open=range(8)):
    """Four are beside each of the two CPUs."""
    node = Node(root)
    for number in range(8):
        pci = f"0000:{number + 1}3:00.0"
        if vendor == "amd":
            node.amd(pci, number // 4, nodes=[number + 1])
        else:
            node.nvidia(pci, number // 4, minor=number, can_open=number in can_open)
    return node


def mask_of(node, env, *options, cpus=CPUS, name=CUDA):
    command = ["taskset", "-c", ",".join(map(str, cpus)), ACCELKIT, "run", *options, *PROBE]
    return probed(run(*command, env=node.env | env).stdout)[1].get(name)


def slurm_task(rank, packages, binding):
    return {
        "SLURM_LOCALID": str(rank),
        "SLURM_STEP_TASKS_PER_NODE": str(len(packages)),
        "SLURM_GPUS_ON_NODE": "8",
        "SLURMD_TRES_BIND": binding,
        "SLURM_CPU_BIND_TYPE": "map_cpu:",
        "SLURM_CPU_BIND_LIST": ",".join(str(CPUS[package]) for package in packages),
    }


@pytest.mark.parametrize("options", [[], ["--gpu-mask", "on"]])
@pytest.mark.parametrize(
    ("packages", "wanted"),
    [
        ([0, 0, 0, 0, 1, 1, 1, 1], "0 1 2 3 4 5 6 7"),
        ([0, 1, 0, 1, 0, 1, 0, 1], "0 4 1 5 2 6 3 7"),
        ([0, 1, 1], "0,1,2,3 4,5 6,7"),
        ([1, 0], "4,5,6,7 0,1,2,3"),
    ],
)
def test_the_closest_gpus_are_divided_among_a_packages_tasks(packages, wanted, options):
    node = eight_gpus()
    assert wanted.split() == [
        mask_of(
            node,
            slurm_task(rank, packages, "gres/gpu:closest") | {CUDA: HALVES[package]},
            *options,
            cpus=[CPUS[package]],
        )
        for rank, package in enumerate(packages)
    ]


def test_the_closest_gpus_are_divided_where_the_others_are_closed():
    nodes = [eight_gpus(f"root{half}", can_open=range(4 * half, 4 * half + 4)) for half in (0, 1)]
    packages = [0, 1, 0, 1]
    assert [
        mask_of(
            nodes[package],
            slurm_task(rank, packages, "gpu:closest") | {CUDA: HALVES[0]},
            cpus=[CPUS[package]],
        )
        for rank, package in enumerate(packages)
    ] == ["0,1", "0,1", "2,3", "2,3"]


def test_tasks_with_the_same_gpu_mask_divide_it():
    node = eight_gpus()
    binding = "gres/gpu:verbose,mask_gpu:0x0f*2,F0"
    assert [
        mask_of(node, slurm_task(rank, [0] * 5, binding) | {CUDA: HALVES[rank == 2]})
        for rank in range(5)
    ] == ["0", "1", "4,5,6,7", "2", "3"]


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="a throw-away Slurm needs root")
def test_under_slurm_on_amd():
    """Without AutoDetect, Slurm sets every vendor's list to the same numbers."""
    node = eight_gpus(vendor="amd")
    binding = "--cpu-bind=map_cpu:{},{}".format(*CPUS)
    srun = ["srun", "-O", "-n8", "-c2", "--gres=gpu:8", "--gpu-bind=closest", binding]
    command = [ROOT / "scripts/one-node-slurm", *srun, "env", f"HWLOC_FSROOT={node.root}"]
    result = run(*command, ACCELKIT, "run", *PROBE, env={"SLURM_TEST_GPUS": "4"})
    seen = [probed(line)[1] for line in result.stdout.splitlines()]
    assert sorted(env[ROCR] for env in seen) == list("01234567")
    assert {(env[CUDA], env["GPU_DEVICE_ORDINAL"]) for env in seen} == {("0", "0")}


@pytest.mark.parametrize("given", [ROCR, CUDA])
def test_the_amd_gpus_that_flux_gives_a_job_are_divided(given):
    node = eight_gpus(vendor="amd")
    job = {"FLUX_JOB_SIZE": "2", given: "6,7"}
    tasks = [job | {"FLUX_TASK_LOCAL_ID": rank} for rank in "01"]
    assert [mask_of(node, task, name=ROCR) for task in tasks] == ["6", "7"]


@pytest.mark.parametrize(
    ("halves", "wanted"),
    [("00001111", "01234567"), ("01010101", "01234567"), ("00000000", "00112233")],
    ids=["in blocks", "in turn", "all the same"],
)
def test_a_wrappers_list_for_each_package_is_divided(halves, wanted):
    node = eight_gpus()
    masks = [
        mask_of(node, {"PALS_LOCAL_RANKID": str(rank), "PALS_LOCAL_SIZE": "8", CUDA: HALVES[half]})
        for rank, half in enumerate(map(int, halves))
    ]
    assert sorted(masks) == sorted(wanted)
    assert [int(mask) // 4 for mask in masks] == list(map(int, halves))


@pytest.mark.parametrize(
    ("ranks", "wanted"), [(2, ["0,1,2,3"] * 2), (4, ["0,1", "2,3"] * 2), (8, list("01230123"))]
)
def test_the_ranks_of_a_resource_set_of_jsruns_divide_its_gpus(ranks, wanted):
    """There are two sets, and each can open only its own GPUs."""
    nodes = [eight_gpus(f"root{half}", can_open=range(4 * half, 4 * half + 4)) for half in (0, 1)]
    masks = []
    for rank in range(ranks):
        place = {"RANK": rank, "SIZE": ranks, "LOCAL_RANK": rank, "LOCAL_SIZE": ranks}
        env = {
            prefix + name: str(value)
            for prefix in ("JSM_NAMESPACE_", "OMPI_COMM_WORLD_")
            for name, value in place.items()
        }
        half = 2 * rank // ranks
        masks.append(mask_of(nodes[half], env | {CUDA: HALVES[0]}, cpus=[CPUS[half]]))
    for half in (slice(0, ranks // 2), slice(ranks // 2, ranks)):
        assert sorted(masks[half]) == sorted(wanted[half])
