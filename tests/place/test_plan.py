"""`plan` on files that hwloc's own tools would write."""

import json
import re
from pathlib import Path

import pytest

from harness import accelkit


def bitmap(numbers):
    value = sum(1 << number for number in numbers)
    words = range(max(value.bit_length() - 1, 0) // 32, -1, -1)
    return ",".join(f"0x{value >> 32 * word & 0xFFFFFFFF:08x}" for word in words)


def element(kind, index, cpus, nodes, children="", more=""):
    sets = "".join(
        f' {prefix}cpuset="{bitmap(cpus)}" {prefix}nodeset="{bitmap(nodes)}"'
        for prefix in ["", "complete_", *(["allowed_"] if kind == "Machine" else [])]
    )
    return f'<object type="{kind}" os_index="{index}"{sets}{more}>\n{children}</object>\n'


def aurora():
    """Two packages of 52 cores, each with DDR, HBM and three two-tile GPUs."""
    packages = ""
    for package in (0, 1):
        cores = range(52 * package, 52 * package + 52)
        cpus = [*cores, *(core + 104 for core in cores)]
        nodes = [package, package + 2]
        inside = "".join(
            element("NUMANode", n, cpus, [n], more=' local_memory="1024"') for n in nodes
        )
        for core in cores:
            threads = "".join(element("PU", cpu, [cpu], nodes) for cpu in (core, core + 104))
            inside += element("Core", core, [core, core + 104], nodes, threads)
        for bus in ("18", "42", "6c"):
            kind = "0380 [8086:0bd6] [8086:0000] 2f"
            inside += (
                f'<object type="PCIDev" pci_busid="000{package}:{bus}:00.0" pci_type="{kind}"/>\n'
            )
        packages += element("Package", package, cpus, nodes, inside)
    machine = element("Machine", 0, range(208), range(4), packages)
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<topology version="2.0">\n{machine}</topology>\n'
    )


@pytest.fixture
def plan():
    Path("node.xml").write_text(aurora())
    return lambda *options, **more: accelkit("plan", "--topology", "node.xml", *options, **more)


def test_aurora(plan):
    composite = {"ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}
    ranks = json.loads(
        plan("--reserve", "0,52", "--smt", "off", "-f", "json", env=composite).stdout
    )
    starts = [*range(1, 48, 8), *range(53, 100, 8)]
    assert [rank["cpus"] for rank in ranks] == [f"{start}-{start + 7}" for start in starts]
    assert [rank["variables"] for rank in ranks] == [
        {"ZE_AFFINITY_MASK": f"{r // 2}.{r % 2}"} for r in range(12)
    ]
    assert [rank["memory"] for rank in ranks] == ["0"] * 6 + ["1"] * 6


def four_cores(devices="", kinds=""):
    cores = "".join(element("Core", n, [n], [0], element("PU", n, [n], [0])) for n in range(4))
    memory = element("NUMANode", 0, range(4), [0])
    machine = element("Machine", 0, range(4), [0], memory + cores + devices)
    return f'<topology version="2.0">\n{machine}{kinds}</topology>\n'


@pytest.mark.parametrize(
    "slow",
    [{"CoreType": "IntelAtom"}, {"CoreType": "IntelLowPower"}, {"FrequencyMaxMHz": 2500}],
    ids=["efficient", "low power", "of no type"],
)
def test_the_slow_core_is_dealt_out_last(plan, slow):
    def kind(cpus, infos):
        lines = "".join(f'<info name="{name}" value="{infos[name]}"/>\n' for name in infos)
        return f'<cpukind cpuset="{bitmap(cpus)}">\n{lines}</cpukind>\n'

    fast = {"CoreType": "IntelCore", "FrequencyMaxMHz": 5000}
    Path("node.xml").write_text(four_cores(kinds=kind([1, 2, 3], fast) + kind([0], slow)))
    assert [r["cpus"] for r in json.loads(plan("-n", 4, "-f", "json").stdout)] == list("1230")


@pytest.mark.parametrize(("names", "wanted"), [(["hsn2"], "cxi2"), (["hsn2", "cxi0"], "cxi0")])
def test_a_slingshot_cards_name(plan, names, wanted):
    inside = "".join(f'<object type="OSDev" name="{name}" osdev_type="2"/>\n' for name in names)
    card = 'type="PCIDev" pci_busid="0000:01:00.0" pci_type="0200 [17db:0501] [17db:0000] 02"'
    Path("node.xml").write_text(four_cores(devices=f"<object {card}>\n{inside}</object>\n"))
    assert plan("-f", "csv").stdout.endswith(f",{wanted}\n")


def test_table_and_diagram(plan):
    text = plan("-n", 4, "--reserve", "package").stdout
    assert "1-25,105-129" in text and "Intel 0-1" in text
    assert f"  NUMA 0   [-{'0' * 25}{'1' * 25}.]  Intel 0-5\n" in text
    assert plan("-n", 2, "-f", "csv").stdout.splitlines()[:2] == [
        "Rank,Cores,CPUs,Memory,GPUs,Network",
        '0,52,"0-51,104-155",0,Intel 0-5,',
    ]


def test_another_machine_is_not_limited_by_this_one(plan):
    assert plan(env={"ZE_AFFINITY_MASK": "0"}).stdout == plan().stdout


@pytest.mark.parametrize(
    ("trimmed", "cores"),
    [("PU", 52), ("Core", 104), ("PU Core", 104)],
)
def test_a_file_trimmed_of_its_cpus_is_planned_from_its_cpu_sets(plan, trimmed, cores):
    whole = json.loads(plan("-n", 2, "-f", "json").stdout)
    text = aurora()
    if "PU" in trimmed:
        text = re.sub(r'<object type="PU".*\n</object>\n', "", text)
    if "Core" in trimmed:
        text = re.sub(r'<object type="Core".*\n((?:.*"PU".*\n.*\n)*)</object>\n', r"\1", text)
    Path("node.xml").write_text(text)
    ranks = json.loads(plan("-n", 2, "-f", "json").stdout)
    assert ranks == [rank | {"cores": cores} for rank in whole]


def test_a_file_saved_on_windows(plan):
    clean = plan().stdout
    Path("node.xml").write_bytes(aurora().replace("\n", "\r\n").encode("utf-8-sig"))
    assert plan().stdout == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an hwloc topology"),
        (aurora().encode("utf-16"), "UTF-16"),
        (aurora().encode()[:5000], "cut short"),
        (aurora().replace('"2.0"', '"3.9"').encode(), "--export-xml-flags v2"),
        (b"<topology></topology>", "hwloc cannot read it"),
    ],
    ids=range(5),
)
def test_bad_files(plan, content, cause):
    Path("node.xml").write_bytes(content)
    message = plan(status=1).stderr
    assert "node.xml: " in message and cause in message


@pytest.mark.parametrize(
    "options",
    [["-n", "0"], ["-n", "99999999999"], ["--reserve", "3-1"], ["--smt", "2"], ["node.xml"]],
)
def test_bad_usage(plan, options):
    assert options[-1] in plan(*options, status=2).stderr


def test_reserving_everything(plan):
    assert "no core is left" in plan("--reserve", "0-103", status=1).stderr
