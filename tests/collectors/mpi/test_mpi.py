import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from harness import ACCELKIT, ROOT, accelkit, profile, program, rows, run, table
from launchers import use_this_host_only

PROFILE = [ACCELKIT, "profile", "-o", "cap", "--"]

# Event, Sent, Received and Sequence of each rank of ring.c and ring.F90.
RING = [
    ("MPI_Init", 0, 0, None),
    *(
        call
        for step in (1, 2, 3)
        for call in (
            ("MPI_Isend", 20, 0, None),
            ("MPI_Recv", 0, 20, None),
            ("MPI_Wait", 0, 0, None),
            ("MPI_Allreduce", 4, 4, step),
        )
    ),
    ("MPI_Allgather", 8, 16, 4),
    ("MPI_Barrier", 0, 0, 1),
    ("MPI_Finalize", 0, 0, None),
]


@pytest.fixture(autouse=True)
def this_host_only(monkeypatch):
    use_this_host_only(monkeypatch)


@pytest.fixture(params=["openmpi", "mpich"])
def mpi(request):
    return request.param


def launcher(mpi):
    return [f"mpirun.{mpi}", "-n", 2]


def module(name):
    return program(f"lib{name}.so")


def python(code, *arguments):
    return [sys.executable, "-c", f"import ctypes, sys\n{code}", *arguments]


def by_rank(*columns):
    ranks = defaultdict(list)
    for rank, *values in table("comm_list", ["Rank", *columns], "cap"):
        ranks[rank].append(tuple(values))
    return ranks


def assert_ring():
    assert by_rank("Event", "Sent (B)", "Received (B)", "Sequence") == {0: RING, 1: RING}


def test_our_declarations_agree_with_the_header(mpi):
    assert run(program(f"abi_check_{mpi}"), status=None).returncode == 0


def test_every_call_has_its_bytes_peer_and_tag(mpi):
    profile(*launcher(mpi), program(f"calls_{mpi}"))
    recorded = by_rank("Event", "Sent (B)", "Received (B)", "Peer", "Tag")
    for rank in (0, 1):
        lines = [" ".join(str(-1 if v is None else v) for v in call) for call in recorded[rank]]
        assert lines == Path(f"expected-{rank}").read_text().splitlines()
        assert len(lines) > 90


def test_profile_inside_the_launcher(mpi):
    run(*launcher(mpi), *PROFILE, program(f"ring_{mpi}"))
    assert_ring()
    counts = Counter(event for event, *_ in RING * 2)
    assert dict(table("mpi_event_sum", ["Name", "Instances"], "cap")) == counts
    assert dict(table("mpi_msg_size_sum", ["Name", "Instances"], "cap"))["MPI_Isend"] == 6


@pytest.mark.parametrize("binding", ["mpif_h", "use_mpi", "mpi_f08"])
def test_fortran(mpi, binding):
    profile(*launcher(mpi), program(f"{binding}_{mpi}"))
    assert_ring()


def test_ranks_agree_on_communicators(mpi):
    profile(*launcher(mpi), program(f"communicators_{mpi}"))
    uses = defaultdict(list)
    for row in rows("comm_list", "cap"):
        if row["Event"] == "MPI_Allreduce":
            uses[row["Communicator"]].append((row["Sent (B)"], row["Rank"], row["Sequence"]))
    members = {label: (0, 1) for label in range(1, 17)}
    members |= {label: (0,) for label in (100, 102, 103, 104, 105)} | {101: (1,), 106: (1,)}
    assert None not in uses
    assert sorted(map(sorted, uses.values())) == [
        [(label, rank, sequence) for rank in ranks for sequence in (1, 2)]
        for label, ranks in sorted(members.items())
    ]


def test_collectives_are_numbered_while_not_recorded(mpi):
    profile(*launcher(mpi), program(f"window_{mpi}"), flags=["--trigger", "range:chosen"])
    inside = [("MPI_Barrier", 4), ("MPI_Barrier", 5)]
    assert by_rank("Event", "Sequence") == {0: inside, 1: inside}


def test_a_rank_that_was_not_chosen_runs_unrecorded(mpi):
    profile(*launcher(mpi), program(f"ring_{mpi}"), flags=["--ranks", "1"])
    assert by_rank("Event", "Sent (B)", "Received (B)", "Sequence") == {1: RING}


def test_a_tool_in_the_program_still_works(mpi):
    result = profile(*launcher(mpi), program(f"ring_with_tool_{mpi}"))
    assert result.stdout.count("the tool saw 3") == 2
    assert_ring()


@pytest.mark.parametrize("order", ["{tool}:$LD_PRELOAD", "$LD_PRELOAD:{tool}"])
def test_a_preloaded_tool_still_works(mpi, order):
    preload = order.format(tool=module(f"tool_{mpi}"))
    result = profile(
        *launcher(mpi), "sh", "-c", f'LD_PRELOAD="{preload}" exec "$0"', program(f"ring_{mpi}")
    )
    assert result.stdout.count("the tool saw 3") == 2
    assert_ring()


def test_a_local_mpi_beside_a_serial_stand_in(mpi):
    code = """
serial, real = map(ctypes.CDLL, sys.argv[1:])
assert serial.reduce_alone(5) == 5
assert real.run_ring() == 0
assert serial.reduce_alone(6) == 6
"""
    profile(*launcher(mpi), *python(code, module("serial_mpi"), module(f"ring_module_{mpi}")))
    assert_ring()


def test_mpi4py():
    code = """
from mpi4py import MPI
MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, [bytearray(24), MPI.INT])
"""
    profile(*launcher("openmpi"), *python(code))
    calls = [("MPI_Init_thread", 0), ("MPI_Allreduce", 24), ("MPI_Finalize", 0)]
    assert by_rank("Event", "Sent (B)") == {0: calls, 1: calls}


def test_a_process_without_mpi_finds_none_and_leaves_no_file():
    assert "libaccelkit_mpi.so" in profile("cat", "/proc/self/maps").stdout
    assert not list(Path("cap").glob("*/mpi-*"))
    assert accelkit("profile", "-o", "probe", "--", program("mpi_probe")).stdout == "done\n"


def test_an_unknown_abi_is_passed_through_with_a_warning():
    code = "assert ctypes.CDLL(sys.argv[1]).reduce_alone(5) == 5"
    result = profile(*python(code, module("foreign_mpi")))
    assert "neither Open MPI's nor MPICH's ABI" in result.stderr


def test_mpi_that_is_never_called_gives_a_warning(mpi):
    result = profile(*python("ctypes.CDLL(sys.argv[1])", module(f"ring_module_{mpi}")))
    assert "MPI was loaded, but no call to it was seen" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("inside", [True, False])
def test_two_ranks_under_slurm(inside):
    srun = ["srun", "--mpi=pmix", "--overcommit", "-n", 2]
    command = [*srun, *PROFILE] if inside else [*PROFILE, *srun]
    run(ROOT / "scripts/one-node-slurm", *command, program("ring_openmpi"))
    assert_ring()


def test_ranks_that_mpi_leaves_alone_are_warned_of():
    code = "from mpi4py import MPI"
    message = profile(ACCELKIT, "run", "-n", 2, "--", *python(code)).stderr
    assert "2 ranks were started, but each is alone in MPI_COMM_WORLD" in message
    assert "Most rules need device work" in message and "report -r ranks" in message
    late = profile(ACCELKIT, "run", "-n", 2, "--", *python(code), flags=["--force", "--delay", 99])
    assert "alone" in late.stderr
    assert "alone" not in profile(*launcher("openmpi"), *python(code), flags=["--force"]).stderr
