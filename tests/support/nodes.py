"""A made-up node: two of this machine's CPUs as two packages, with any devices beside them."""

import ast
import json
import os
import sys
from pathlib import Path

from harness import accelkit

CPUS = sorted(os.sched_getaffinity(0))[:2]

# Saves what a rank really got, and prints the file's name: launchers mix up long lines.
PROBE = [
    sys.executable,
    "-ISc",
    "import os; name = f'probe-{os.getpid()}'; "
    "print((sorted(os.sched_getaffinity(0)), dict(os.environ)), file=open(name, 'w'), flush=True); "
    "os.write(1, name.encode() + b'\\n')",
]


def probed(name):
    """A rank's CPUs and environment."""
    return ast.literal_eval(Path(name.strip()).read_text())


def mask(cpus):
    digits = f"{sum(1 << cpu for cpu in cpus):x}".zfill((max(cpus) // 32 + 1) * 8)
    return ",".join(digits[i : i + 8] for i in range(0, len(digits), 8))


class Node:
    def __init__(self, root):
        self.root = Path(root).absolute()
        self.env = {"HWLOC_FSROOT": str(self.root)}
        self.write("sys/devices/system/cpu/online", ",".join(map(str, CPUS)))
        self.write("proc/cpuinfo", "")
        for package, cpu in enumerate(CPUS):
            topology = f"sys/devices/system/cpu/cpu{cpu}/topology"
            for name in ("core_cpus", "package_cpus", "thread_siblings", "core_siblings"):
                self.write(f"{topology}/{name}", mask([cpu]))
            self.write(f"{topology}/core_id", 0)
            self.write(f"{topology}/physical_package_id", package)

    def write(self, path, text=""):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")

    def add(self, pci, vendor, model, kind, package, switch=None, **files):
        folder = f"sys/devices/pci0000:0{package}/{switch or pci}/{pci}"
        alias = f"pci:v{vendor:08X}d{model:08X}sv00000000sd00000000"
        self.write(f"{folder}/modalias", f"{alias}bc{kind >> 8:02X}sc{kind & 255:02X}i00")
        self.write(f"{folder}/local_cpulist", CPUS[package])
        for name, text in files.items():
            self.write(f"{folder}/{name}", text)
        link = self.root / "sys/bus/pci/devices" / pci
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(f"../../../../{folder}")

    def nvidia(self, pci, package, minor, can_open=True, **more):
        self.add(pci, 0x10DE, 0x2330, 0x0302, package, **more)
        information = (
            f"Model: \t\t H100\nGPU UUID: \t GPU-{pci[5:7]}ab-cd\nDevice Minor: \t {minor}"
        )
        self.write(f"proc/driver/nvidia/gpus/{pci}/information", information)
        if can_open:
            self.write(f"dev/nvidia{minor}")

    def amd(self, pci, package, nodes, kind=0x0380):
        self.add(pci, 0x1002, 0x74A0, kind, package)
        self.write("dev/kfd")
        self.write("sys/class/kfd/kfd/topology/nodes/0/properties", "location_id 0\ndomain 0")
        for partition, node in enumerate(nodes):
            self.write(
                f"sys/class/kfd/kfd/topology/nodes/{node}/properties",
                f"simd_count 152\nlocation_id {int(pci[5:7], 16) << 8 | partition}\n"
                f"domain {int(pci[:4], 16)}\ndrm_render_minor {128 + node}\nunique_id {node}",
            )
            self.write(f"dev/dri/renderD{128 + node}")

    def intel(self, pci, package, minor, model=0x0BD6):
        self.add(pci, 0x8086, model, 0x0380, package, **{f"drm/renderD{minor}/dev": ""})
        self.write(f"dev/dri/renderD{minor}")

    def ascend(self, pci, package, number, **files):
        self.add(pci, 0x19E5, 0xD802, 0x1200, package, **files)
        self.write(f"dev/davinci{number}")

    def infiniband(self, pci, package, name, state="4: ACTIVE", rate=400, switch=None):
        port = {"state": state, "rate": f"{rate} Gb/sec (4X NDR)", "link_layer": "InfiniBand"}
        files = {f"infiniband/{name}/ports/1/{key}": value for key, value in port.items()}
        self.add(pci, 0x15B3, 0x1021, 0x0207, package, switch, **files)

    def plan(self, *options, **env):
        return json.loads(accelkit("plan", "-f", "json", *options, env=self.env | env).stdout)
