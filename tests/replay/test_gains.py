"""The gains of findings, against programs that are played again with the fix."""

import itertools

import pytest

from cluster import MS, Cluster
from harness import accelkit, overview, rows, table
from machine import Machine

STEPS = 20


def gains(trace):
    """In milliseconds a step, in the findings' order."""
    found = table("findings", ["Rule", "Gain (ns)"], trace)
    return {rule: None if gain is None else round(gain / STEPS / MS) for rule, gain in found}


def play(cluster, body):
    for _ in range(STEPS):
        with cluster.step():
            body(*cluster.ranks)
    return cluster.write()


def test_costs_that_overlap_give_one_joint_gain():
    def body(rank):
        rank.kernel("work", 10 * MS)
        rank.sync()
        rank.think(25 * MS)

    trace = play(Cluster(), body)
    assert gains(trace) == {"gpu_time_util": 15, "cuda_api_sync": 10}
    (headline,) = overview("headline", trace)
    assert headline["Joint Gain (ns)"] / STEPS == pytest.approx(25 * MS, rel=0.05)
    text = " ".join(accelkit("report", trace).stdout.split())
    assert "Gain: a step falls from 35.0 ms to about 25.0 ms." in text
    assert "With both fixes, a step falls from 35.0 ms to about 10." in text
    assert "An unchanged replay is 0.0% off." in text


@pytest.mark.parametrize(
    "delay, subject", [(2, "a step falls from 35.5 ms"), (8, "a mean step falls from 37.0 ms")]
)
def test_the_mean_step_is_named_when_it_differs_from_the_median(delay, subject):
    delays = itertools.cycle([0, 0, 0, delay])

    def body(rank):
        rank.kernel("work", 10 * MS)
        rank.sync()
        rank.think((25 + next(delays)) * MS)

    assert f"Gain: {subject}" in " ".join(accelkit("report", play(Cluster(), body)).stdout.split())


def test_a_sync_gains_no_more_than_the_device_leaves_room_for():
    def body(rank):
        rank.kernel("long", 20 * MS)
        rank.kernel("short", 5 * MS, 8)
        rank.sync()
        rank.think(8 * MS)

    assert gains(play(Cluster(), body)) == {"cuda_api_sync": 8}


def test_a_costly_finding_on_a_rank_that_waits_anyway_comes_last():
    cluster = Cluster(2)

    def body(early, late):
        early.think(30 * MS, "load")
        late.kernel("work", 40 * MS)
        early.kernel("work", 1 * MS)
        cluster.all_reduce(1 * MS)
        early.sync()
        late.sync()

    found = rows("findings", play(cluster, body))
    assert found[0]["Rule"] == "straggler"
    assert found[0]["Gain (ns)"] == pytest.approx(STEPS * 9 * MS, rel=0.02)
    assert found[-1]["Cost"] > found[0]["Cost"] and found[-1]["Gain (ns)"] == 0
    assert found[-1]["Prediction"].startswith("none by itself")


def test_without_a_good_replay_findings_keep_their_costs_and_say_why(export):
    gpu = Machine(export)
    for step in range(STEPS):
        with gpu.range(f"step {step}"):
            gpu.think(10 * MS)
            gpu.device = gpu.host + 5 * MS
            gpu.kernel(5 * MS)
            gpu.sync()
    assert set(gains(export).values()) == {None}
    assert "No gain is predicted, since an unchanged replay is" in " ".join(
        accelkit("report", export).stdout.split()
    )
