"""Finding devices in /sys, and numbering them as their vendors do."""

import pytest

from harness import accelkit
from nodes import CPUS


def masks(plan, name):
    return [rank["variables"].get(name) for rank in plan]


def cards(plan):
    return [[gpu["pci"] and gpu["pci"][5:7] for gpu in rank["gpus"]] for rank in plan]


def test_nvidia(crossed):
    plan = crossed.plan()
    assert [rank["cpus"] for rank in plan] == [str(cpu) for cpu in CPUS]
    assert cards(plan) == [["83"], ["03"]] and masks(plan, "CUDA_VISIBLE_DEVICES") == ["1", "0"]
    assert masks(plan, "CUDA_DEVICE_ORDER") == ["PCI_BUS_ID"] * 2
    assert crossed.plan("-n", 1)[0]["variables"] == {}


def test_a_container_counts_only_what_it_can_open(crossed):
    crossed.nvidia("0000:01:00.0", package=0, minor=2, can_open=False)
    assert masks(crossed.plan(), "CUDA_VISIBLE_DEVICES") == ["1", "0"]


def test_a_sandbox_without_a_pci_bus(node):
    for name in ("nvidiactl", "nvidia-uvm", "nvidia3", "nvidia7"):
        node.write(f"dev/{name}")
    assert masks(node.plan(), "CUDA_VISIBLE_DEVICES") == ["0", "1"]


@pytest.mark.parametrize(
    ("inherited", "wanted"),
    [
        ("2,0", ["2", "0"]),
        ("0, 2", ["2", "0"]),
        ("GPU-03,GPU-c3ab-cd", ["GPU-c3ab-cd", "GPU-03"]),
        ("MIG-a,MIG-b", ["MIG-a", "MIG-b"]),
        ("1,7,0", [None, None]),
        ("", [None, None]),
    ],
)
def test_shares_are_entries_of_the_inherited_list(crossed, inherited, wanted):
    crossed.nvidia("0000:c3:00.0", package=0, minor=2)
    plan = crossed.plan("-n", 2, CUDA_VISIBLE_DEVICES=inherited)
    assert masks(plan, "CUDA_VISIBLE_DEVICES") == wanted
    assert masks(plan, "CUDA_DEVICE_ORDER") == [None, None]


def test_amd_follows_its_driver_and_has_partitions(node):
    node.amd("0000:03:00.0", package=0, nodes=[9, 10, 11], kind=0x1200)
    node.amd("0001:03:00.0", package=1, nodes=[2, 3, 4], kind=0x1200)
    assert masks(node.plan(), "ROCR_VISIBLE_DEVICES") == ["3", "4", "5", "0", "1", "2"]
    plan = node.plan("-n", 2)
    assert masks(plan, "ROCR_VISIBLE_DEVICES") == ["3,4,5", "0,1,2"]
    assert [(gpu["part"], gpu["parts"]) for gpu in plan[0]["gpus"]] == [(0, 3), (1, 3), (2, 3)]
    assert list(plan[0]["variables"]) == ["ROCR_VISIBLE_DEVICES"]


@pytest.mark.parametrize(
    "inner", ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"]
)
def test_hips_list_counts_within_rocrs(node, inner):
    for number, package in enumerate([0, 0, 1, 0]):
        node.amd(f"0000:{number + 1}3:00.0", package, nodes=[number + 1])
    plan = node.plan(ROCR_VISIBLE_DEVICES="1,2,3", **{inner: "1,2"})
    assert cards(plan) == [["43"], ["33"]]
    assert [rank["variables"] for rank in plan] == [
        {"ROCR_VISIBLE_DEVICES": entry, inner: "0"} for entry in "32"
    ]


@pytest.mark.parametrize(
    "names",
    [
        "HIP_VISIBLE_DEVICES",
        "HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES",
        "ROCR_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL",
    ],
)
def test_all_of_amds_lists_are_narrowed_together(node, names):
    for number in range(6):
        node.amd(f"0000:{number + 1}3:00.0", number // 4, nodes=[number + 1])
    plan = node.plan("-n", 2, **dict.fromkeys(names.split(), "2,3,4,5"))
    assert [rank["variables"] for rank in plan] == [
        dict.fromkeys(names.split(), "0,1") | {"ROCR_VISIBLE_DEVICES": share}
        for share in ("2,3", "4,5")
    ]


@pytest.mark.parametrize(
    ("env", "wanted"),
    [
        ({}, ["2", "3", "0", "1"]),
        ({"ZE_AFFINITY_MASK": ""}, ["2", "3", "0", "1"]),
        ({"ZE_AFFINITY_MASK": "3,1"}, ["3", "1"]),
        ({"ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}, ["1.0", "1.1", "0.0", "0.1"]),
        ({"ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE", "ZE_AFFINITY_MASK": "1"}, ["1.0", "1.1"]),
        ({"ZE_ENABLE_PCI_ID_DEVICE_ORDER": "1"}, ["3", "4", "1", "2"]),
    ],
)
def test_intel_tiles_beside_an_integrated_gpu(node, env, wanted):
    node.intel("0000:00:02.0", package=0, minor=128, model=0xA780)
    node.intel("0000:18:00.0", package=1, minor=129)
    node.intel("0000:42:00.0", package=0, minor=130)
    assert masks(node.plan(**env), "ZE_AFFINITY_MASK") == wanted


def test_an_integrated_gpu_counts_only_when_alone(node):
    node.amd("0000:0d:00.0", package=0, nodes=[1], kind=0x0300)
    node.add("0000:0d:00.3", 0x1022, 0x15B6, 0x0C03, package=0)
    assert cards(node.plan()) == [["0d"]]
    node.nvidia("0000:01:00.0", package=0, minor=0)
    assert cards(node.plan()) == [["01"]]


def test_ascend_is_numbered_by_its_driver_and_listed_ascending(node):
    for bus, package, number in [("01", 0, 4), ("41", 0, 6), ("81", 1, 2), ("c1", 1, 0)]:
        node.ascend(f"0000:{bus}:00.0", package, number, dev_id=number)
    node.write("dev/davinci_manager")
    assert masks(node.plan("-n", 2), "ASCEND_RT_VISIBLE_DEVICES") == ["2,3", "0,1"]
    assert cards(node.plan(ASCEND_RT_VISIBLE_DEVICES="1,3")) == [["41"], ["81"]]


def test_ascend_cards_are_not_guessed(node):
    node.ascend("0000:01:00.0", 0, 1)
    node.ascend("0000:81:00.0", 1, 0)
    plan = node.plan()
    assert cards(plan) == [[None], [None]]
    assert masks(plan, "ASCEND_RT_VISIBLE_DEVICES") == ["0", "1"]


def test_displays_and_other_accelerators_are_no_gpus(node):
    for slot, (vendor, kind) in enumerate(
        [(0x1A03, 0x0300), (0x102B, 0x0300), (0x19E5, 0x0300), (0x8086, 0x0B40), (0x10DE, 0x0680)]
    ):
        node.add(f"0000:0{slot}:00.0", vendor, 1, kind, package=0)
    assert cards(node.plan()) == [[]]


def test_network_cards(node):
    for index, switch in enumerate(["0000:10:00.0", "0000:20:00.0"]):
        node.nvidia(f"0000:{index + 1}3:00.0", package=0, minor=index, switch=switch)
        node.infiniband(f"0000:{index + 1}4:00.0", 0, f"mlx5_{1 - index}", switch=switch)
    node.infiniband("0000:11:00.0", 0, "mlx5_2", state="1: DOWN", switch="0000:10:00.0")
    node.infiniband("0000:12:00.0", 0, "mlx5_3", rate=100, switch="0000:10:00.0")
    assert masks(node.plan(), "UCX_NET_DEVICES") == ["mlx5_1:1", "mlx5_0:1"]
    assert masks(node.plan("-n", 1), "UCX_NET_DEVICES") == [None]
    assert masks(node.plan(UCX_NET_DEVICES="all"), "UCX_NET_DEVICES") == [None, None]
    assert masks(node.plan("--nic-bind", "off"), "UCX_NET_DEVICES") == [None, None]


def test_slingshot(node):
    for package in (0, 1):
        node.add(
            f"0000:{package}5:00.0",
            0x17DB,
            0x0501,
            0x0200,
            package,
            **{f"cxi/cxi{1 - package}/dev": ""},
        )
    assert masks(node.plan("-n", 2), "FI_CXI_DEVICE_NAME") == ["cxi1", "cxi0"]
    # RCCL and NCCL would obey it too.
    result = accelkit("run", "-n", 2, "sh", "-c", 'echo "[$FI_CXI_DEVICE_NAME]"', env=node.env)
    assert result.stdout == "[]\n[]\n"


@pytest.mark.parametrize(
    ("name", "values"), [("sm_lid", ["0x1", "0x9"]), ("link_layer", ["Ethernet"] * 2)]
)
def test_cards_that_may_not_reach_each_other_are_not_forced(node, name, values):
    for package, value in enumerate(values):
        pci = f"0000:{package}5:00.0"
        node.infiniband(pci, package, f"mlx5_{package}")
        node.write(f"sys/bus/pci/devices/{pci}/infiniband/mlx5_{package}/ports/1/{name}", value)
    assert masks(node.plan("-n", 2), "UCX_NET_DEVICES") == [None, None]
