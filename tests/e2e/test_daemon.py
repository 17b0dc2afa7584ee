"""Starting, stopping, reloading and scheduling."""

import fcntl
import json
import os
import select
import signal
import socket
import subprocess

import pytest
from daemon_support import (
    HELD_SOURCE,
    PATIENT_PROBLEM,
    WRONG_SOURCE,
    children,
    connect,
    descendants,
    held_program,
    needs_root,
    process_status,
    release,
    reload,
    start_wrapped,
    status,
    with_mounts,
)
from harness import PATIENCE, SUM_PROBLEM, wait_until

BROKEN = "checker: tokens\nlimits: {time: two}\ntests: [{input: a, answer: b}]\n"


def verdicts(site):
    return [record["verdict"] for record in site.records()]


def test_once_grades_what_was_dropped_while_it_was_down(site, adder, cc):
    site.add_problem()
    site.drop("sum", adder, "first")
    site.drop("sum", cc(WRONG_SOURCE), "second")
    printed = site.call("judged", "--once").stdout
    assert verdicts(site) == ["AC", "WA"]
    assert printed == (site.logs / "verdicts.log").read_text()
    assert site.call("judged", "--once").stdout == ""


def test_users_take_turns(site, adder):
    site.add_problem()
    for n in range(30):
        site.drop("sum", adder, f"flood-{n}", user="alice")
    site.drop("sum", adder, user="bob")
    site.drop("sum", adder, user="carol")
    site.call("judged", "--once")
    assert {record["user"] for record in site.records()[:3]} == {"alice", "bob", "carol"}
    floods = [record["file"] for record in site.records() if record["user"] == "alice"]
    assert floods == [f"flood-{n}" for n in range(30)]


def test_workers_grade_side_by_side(site, cc):
    site.add_problem(text=PATIENT_PROBLEM)
    site.configure(workers=2)
    site.start()
    for name in "ab":
        site.drop("sum", cc(HELD_SOURCE), name)
    first = held_program(site)
    second = held_program(site, other_than=[first])
    assert {worker["submission"] for worker in status(site)["workers"]} == {1, 2}
    release(first)
    release(second)
    assert len({record["worker"] for record in site.wait_records(2)}) == 2


def test_a_broken_problem_keeps_its_submissions_waiting(site, adder):
    site.add_problem()
    site.add_problem("other", BROKEN)
    site.drop("other", adder)
    site.drop("sum", adder)
    assert "problem.yaml:2:16" in site.call("judged", "--once", status=1).stderr
    assert [record["problem"] for record in site.records()] == ["sum"]

    site.start()
    site.add_problem("other")
    reload(site)
    assert site.wait_records(2)[1]["problem"] == "other"


def test_check_reports_and_writes_nothing(site):
    site.add_problem()
    assert "sum: ok" in site.call("judged", "--check").stdout
    site.add_problem("other", BROKEN)
    done = site.call("judged", "--check", status=1)
    assert "other: broken" in done.stdout and "problem.yaml:2:16" in done.stderr
    assert not site.state.exists() and not site.queue.exists()

    site.configure(wrkers=2)
    assert "wrkers" in site.call("judged", "--check", status=1).stderr
    assert "wrkers" in site.call("judged", status=2).stderr


@pytest.mark.parametrize("argument", ["--onse", "extra"])
def test_wrong_usage(site, argument):
    assert argument in site.call("judged", argument, status=2).stderr


def test_a_second_daemon_refuses_and_disturbs_nothing(site, adder):
    site.add_problem()
    site.start()
    assert f"process {site.daemon.pid}" in site.call("judged", "--once", status=2).stderr
    assert status(site)["pid"] == site.daemon.pid


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_children_end_with_the_daemon_and_the_job_resumes(site, cc, how):
    site.add_problem(text=PATIENT_PROBLEM)
    site.drop("sum", cc(HELD_SOURCE))
    # More often than a worker may die on one job.
    for _ in range(6 if how == signal.SIGKILL else 1):
        site.start()
        held_program(site)
        family = descendants(site.daemon.pid)
        site.daemon.send_signal(how)
        assert site.daemon.wait(PATIENCE) == (-how if how == signal.SIGKILL else 0)
        wait_until(lambda pids=family: not any(map(process_status, pids)), "the children to end")
    assert site.records() == []
    site.start()
    release(held_program(site))
    assert site.wait_records(1)[0]["verdict"] == "AC"


def test_reload_takes_new_problems_and_workers_and_reopens_the_logs(site, adder):
    site.add_problem()
    site.start()
    site.drop("sum", adder)
    site.wait_records(1)
    rotated = (site.logs / "verdicts.jsonl").rename(site.logs / "rotated")
    site.add_problem("new")
    for workers in (3, 1):
        site.configure(workers=workers)
        reload(site)
        wait_until(lambda n=workers: len(children(site.daemon.pid)) == n, "the workers")
    assert (site.queue / "new").is_dir()
    site.drop("new", adder)
    assert [record["problem"] for record in site.wait_records(1)] == ["new"]
    assert json.loads(rotated.read_text())["problem"] == "sum"


def test_reload_moves_the_queue_and_the_logs(site, adder):
    site.add_problem()
    site.start()
    site.configure(queue_dir="queue2", log_dir="log2")
    reload(site)
    site.queue, site.logs = site.folder / "queue2", site.folder / "log2"
    site.drop("sum", adder)
    assert site.wait_records(1)[0]["verdict"] == "AC"


@pytest.mark.parametrize(
    "setting, complaint",
    [
        ({"max_file_size": "lots"}, "config.yaml:"),
        ({"state_dir": "elsewhere"}, "state_dir needs a restart"),
        ({"queue_dir": "config.yaml/queue"}, "config.yaml/queue"),
    ],
)
def test_a_bad_config_leaves_the_old_settings(site, adder, setting, complaint):
    site.add_problem()
    site.start()
    site.configure(workers=2, **setting)
    reload(site)
    assert complaint in site.output()
    assert len(status(site)["workers"]) == 1
    site.drop("sum", adder)
    assert site.wait_records(1)[0]["verdict"] == "AC"


def test_an_edit_counts_from_the_reload_and_only_if_it_is_good(site, adder):
    def grade():
        count = len(site.records())
        site.drop("sum", adder)
        return site.wait_records(count + 1)[-1]["verdict"]

    site.add_problem()
    site.start()
    site.add_problem(text=BROKEN)
    reload(site)
    assert "its last good revision stays" in site.output()
    assert grade() == "AC"
    site.add_problem(text=SUM_PROBLEM.replace('"7"', '"8"'))
    assert grade() == "AC"
    reload(site)
    assert grade() == "WA"


def test_a_rejudge_just_after_a_reload_gets_the_edited_problem(site, adder):
    site.add_problem()
    site.start()
    site.drop("sum", adder)
    site.wait_records(1)
    site.add_problem(
        text=SUM_PROBLEM.replace('"7"', '"8"'), files={"slow-to-load": bytes(64 << 20)}
    )
    site.daemon.send_signal(signal.SIGHUP)
    status(site)
    with connect(site) as connection:
        assert connection.call({"type": "rejudge", "ids": [1]})["type"] == "rejudged"
    assert "judged: reloaded" in site.output()
    assert site.wait_records(2)[1]["verdict"] == "WA"


def test_a_job_in_hand_ends_under_its_own_revision(site, cc):
    text = PATIENT_PROBLEM.replace("}]", "}, {input_file: in, answer_file: ans}]")
    site.add_problem(text=text, files={"in": "1 1", "ans": "2"})
    site.start()
    site.drop("sum", cc(HELD_SOURCE))
    first = held_program(site)
    site.add_problem(text=text, files={"ans": "333"})
    reload(site)
    reload(site)
    release(first)
    release(held_program(site, other_than=[first]))
    assert site.wait_records(1)[0]["verdict"] == "AC"


def test_the_search_for_a_counterexample_is_skipped_while_others_wait(site, cc):
    problem = site.add_shipped("13913") / "problem.yaml"
    problem.write_text(problem.read_text().replace("counterexample: 500ms", "counterexample: 20s"))
    site.drop("13913", cc(WRONG_SOURCE), "first")
    site.drop("13913", cc(WRONG_SOURCE), "second")
    site.call("judged", "--once")
    assert verdicts(site) == ["WA", "WA"]
    assert ["counterexample" in record for record in site.records()] == [False, True]


def test_systemd_hears_of_readiness_status_reloads_and_life(site):
    def hear(text):
        while text not in manager.recv(4096).decode():
            pass

    site.add_problem()
    site.add_problem("other", BROKEN)
    address = str(site.folder / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address)
        manager.settimeout(PATIENCE)
        environment = {**os.environ, "NOTIFY_SOCKET": address, "WATCHDOG_USEC": "600000"}
        daemon = site.spawn("judged", env=environment)
        hear("STATUS=0 waiting, 0 of 1 workers busy, 1 broken problem")
        hear("READY=1")
        hear("WATCHDOG=1")
        daemon.send_signal(signal.SIGHUP)
        hear("RELOADING=1")
        hear("READY=1")
        daemon.terminate()
        hear("STOPPING=1")


def test_an_unread_stdout_does_not_stop_grading(site):
    site.add_problem()
    for n in range(60):
        site.drop("sum", b"text", f"{n}.txt")
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    site.processes.append(subprocess.Popen(site.command("judged"), stdout=writer))
    os.close(writer)
    site.wait_records(60)
    printed = b""
    while printed.count(b"\n") < 60:
        assert select.select([reader], [], [], PATIENCE)[0]
        printed += os.read(reader, 65536)
    os.close(reader)
    assert printed == (site.logs / "verdicts.log").read_bytes()


@needs_root
def test_start_up_says_when_memory_is_polled(site):
    site.add_problem()
    start_wrapped(site, *with_mounts("mount -t tmpfs -o ro none /sys/fs/cgroup"))
    assert "memory is polled" in site.output()


def test_it_refuses_to_start_where_it_cannot_isolate(site, adder):
    site.add_problem()
    drop = site.drop("sum", adder)
    # The limit belongs to the new user namespace, and goes with it.
    script = 'echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"'
    wrapper = ["unshare", "--user", "--map-root-user", "sh", "-ec", script, "sh"]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot set a limit in a user namespace here")
    done = subprocess.run(
        [*wrapper, *site.command("judged")], capture_output=True, text=True, timeout=PATIENCE
    )
    assert done.returncode == 2 and "max_user_namespaces" in done.stderr
    assert "judged: ready" not in done.stderr and drop.exists()
