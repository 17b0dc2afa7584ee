"""Dying workers, full disks, long queues and SIGKILL."""

import errno
import json
import os
import signal
import subprocess
import sys

import pytest
from daemon_support import (
    HELD_SOURCE,
    PATIENT_PROBLEM,
    children,
    entries,
    held_program,
    inside,
    needs_root,
    process_status,
    release,
    start_wrapped,
    status,
    wait_output,
    with_mounts,
)
from harness import BIN, PATIENCE, ROOT, wait_until

SANITIZED = b"__asan_init" in (BIN / "judged").read_bytes()


@pytest.mark.parametrize("victim", ["slot", "box"])
@pytest.mark.parametrize("deaths, verdict", [(4, "AC"), (5, "JE")])
def test_five_deaths_give_je_and_four_do_not(site, cc, adder, victim, deaths, verdict):
    site.add_problem(text=PATIENT_PROBLEM)
    site.start()
    site.drop("sum", cc(HELD_SOURCE))
    runs = []
    for _ in range(deaths):
        runs.append(held_program(site, other_than=runs))
        box = int(process_status(runs[-1])["PPid"])
        os.kill(box if victim == "box" else children(site.daemon.pid)[0], signal.SIGKILL)
    if verdict == "AC":
        release(held_program(site, other_than=runs))
    site.drop("sum", adder, "next")
    assert [record["verdict"] for record in site.wait_records(2)] == [verdict, "AC"]


def fill(folder):
    with open(folder / "ballast", "wb", buffering=0) as ballast, pytest.raises(OSError) as full:
        while True:
            ballast.write(bytes(4096))
    assert full.value.errno == errno.ENOSPC
    return folder / "ballast"


def start_on_small_disk(site, folder):
    folder.mkdir()
    site.configure(socket=str(site.folder / "socket"))
    start_wrapped(site, *with_mounts(f"mount -t tmpfs -o size=8m,mode=750 none {folder}"))
    return inside(site, folder)


@needs_root
def test_a_full_state_disk_pauses_intake_and_grading_and_loses_nothing(site, cc, adder):
    site.add_problem(text=PATIENT_PROBLEM)
    state = start_on_small_disk(site, site.state)
    site.drop("sum", cc(HELD_SOURCE), "running")
    running = held_program(site)
    site.drop("sum", adder, "stored")
    wait_until(lambda: not entries(site.queue), "the drops to be stored")

    ballast = fill(state)
    site.drop("sum", adder.read_bytes() + b"new", "dropped")
    wait_output(site, "paused: the disk is full")
    release(running)
    wait_until(lambda: not status(site)["workers"][0]["busy"], "the job to end")
    assert "the disk is full" in status(site)["reason"]
    assert "paused" in site.ctl("submit", "sum", adder, status=2).stderr
    assert entries(site.queue) == ["sum/dropped"]

    ballast.unlink()
    graded = [(record["file"], record["verdict"]) for record in site.wait_records(3)]
    assert graded == [("running", "AC"), ("stored", "AC"), ("dropped", "AC")]
    wait_output(site, "resumed")
    assert not status(site)["paused"]


@needs_root
@pytest.mark.parametrize("mebibytes", [1, 3])
def test_a_drop_too_large_for_the_space_left_holds_up_no_other(site, adder, mebibytes):
    site.add_problem()
    ballast = fill(start_on_small_disk(site, site.state))
    os.truncate(ballast, ballast.stat().st_size - (900 << 10))
    large = site.file("large", adder.read_bytes() + bytes(mebibytes << 20))
    site.drop("sum", large)
    wait_output(site, "too full to store large")
    assert "too full" in site.ctl("submit", "sum", large, status=2).stderr
    site.drop("sum", adder, "small")
    assert site.wait_records(1)[0]["file"] == "small"
    ballast.unlink()
    assert [record["verdict"] for record in site.wait_records(2)] == ["AC", "AC"]


@needs_root
def test_a_store_that_cannot_be_written_is_no_verdict(site, adder):
    site.add_problem()
    site.call("judged", "--once")
    drop, files = site.drop("sum", adder), site.state / "files"
    command = [*with_mounts(f"mount --bind -r {files} {files}"), *site.command("judged", "--once")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 2 and "Read-only" in done.stderr
    assert site.records() == [] and drop.exists()


@needs_root
def test_a_full_log_disk_pauses_and_the_logs_catch_up(site, adder):
    site.add_problem()
    site.logs = start_on_small_disk(site, site.logs)
    ballast = fill(site.logs)
    site.drop("sum", adder, "first")
    wait_output(site, "paused: the disk is full")
    site.drop("sum", adder, "second")
    ballast.unlink()
    assert [record["file"] for record in site.wait_records(2)] == ["first", "second"]
    assert (site.logs / "verdicts.log").read_text().count("\n") == 2


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer's own memory would be counted")
def test_50000_waiting_take_little_memory_and_status_answers(site, adder):
    site.add_problem("sum", "a broken problem, so that they wait")
    folder = site.queue / "sum"
    folder.mkdir(parents=True)
    for n in range(50_000):
        (folder / f"{n}.py").write_bytes(b"pass")
    site.start()
    wait_until(lambda: status(site)["waiting"] == 50_000, "all to be stored")
    assert int(process_status(site.daemon.pid)["VmHWM"].split()[0]) < 50 * 1024


def test_a_small_soak():
    soak = [sys.executable, ROOT / "tests/soak/kills.py", "--bin", BIN, "--json"]
    done = subprocess.run(
        [*soak, "--drops", "300", "--kills", "24", "--seed", "1"],
        capture_output=True,
        text=True,
        timeout=3 * PATIENCE,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    summary = json.loads(done.stdout)
    assert summary["verdicts"] == 300 and sum(summary["kills"].values()) == 24
