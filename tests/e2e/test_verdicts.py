"""Each way for a run to end gives its verdict, and a message that says why."""

import json
import os
import re
import signal
import subprocess

import pytest
from grading import PROBE, add_problem, main_of, outcome, wait_for_handler
from harness import PATIENCE, SUM_SOURCE

LIMITS = {"time": "200ms", "memory": "32MiB", "output": "1MiB", "scratch": "1MiB", "processes": 4}


def probe(site, action, **limits):
    add_problem(
        site, limits=LIMITS | limits, tests=[{"name": "t", "input": action, "answer": "done"}]
    )
    return site.grade("p", PROBE)


def test_a_right_binary_is_accepted(site, adder):
    site.add_problem()
    record = json.loads(site.ctl("run", "sum", adder, "--json").stdout)
    assert outcome(record) == ("AC", "passed 2 tests")
    assert (record["language"], record["file"]) == ("binary", "a.out")
    assert (record["passed"], record["total"]) == (2, 2)
    assert [test["name"] for test in record["tests"]] == ["sample", "negative"]
    assert record["cpu_ms"] == max(test["cpu_ms"] for test in record["tests"]) > 0
    assert record["memory_kib"] == max(test["memory_kib"] for test in record["tests"]) > 0
    assert record["limits"] == {"time_ms": 2000, "memory_kib": 256 * 1024}
    assert not site.state.exists() and not site.logs.exists()


def test_grading_stops_at_the_first_wrong_answer(site, cc):
    tests = [{"name": f"n{n}", "input": f"{n} 0", "answer": "1"} for n in (1, 2, 3)]
    add_problem(site, tests=tests)
    record = json.loads(site.ctl("run", "p", cc(SUM_SOURCE), "--json", status=1).stdout)
    assert [test["verdict"] for test in record["tests"]] == ["AC", "WA"]
    assert (record["verdict"], record["passed"], record["total"]) == ("WA", 1, 3)
    assert record["message"].startswith("test n2: ")
    assert record["failed_test"] == {"input": "2 0\n", "expected": "1\n", "output": "2\n"}


@pytest.mark.parametrize(
    ("action", "verdict", "reason"),
    [
        ("spin 60000", "TLE", r"CPU time limit of 200 ms exceeded: [\d.]+ m?s used"),
        ("allocate 64", "MLE", r"memory limit of 32 MiB exceeded: stopped at [\d.]+ MiB"),
        ("print 2", "OLE", r"output limit of 1 MiB exceeded: stopped at [\d.]+ MiB"),
        ("store 2", "OLE", r"scratch space limit of 1 MiB exceeded: stopped at [\d.]+ MiB"),
        ("leave-children 9", "RTE", r"limit of 4 processes and threads exceeded: .*"),
        ("exit 3", "RTE", r"exited with status 3"),
        ("abort", "RTE", r"killed by SIGABRT \(Aborted\)"),
        ("trace", "SV", r"forbidden system call: (ptrace|a privileged one)"),
    ],
)
def test_each_limit_has_its_verdict(site, action, verdict, reason):
    record = probe(site, action, time="200ms" if verdict == "TLE" else "5s", wall="60s")
    assert record["verdict"] == verdict
    assert re.fullmatch(f"test t: {reason}", record["message"])


def test_a_program_that_only_waits_runs_out_of_wall_time(site):
    verdict, message = outcome(probe(site, "rest 60000", wall="300ms"))
    assert verdict == "TLE"
    assert "wall time limit of 300 ms exceeded: still running after" in message


def test_a_crash_keeps_both_ends_of_stderr_as_valid_text(site, cc):
    body = r"""
        fputs("first \xff\n", stderr);
        for (int i = 0; i < 2000; i++) fputs("and so on and so on\n", stderr);
        fputs("last", stderr);
        puts("7");
        return 1;
    """
    site.add_problem()
    record = site.grade("sum", cc(main_of(body)))
    assert outcome(record) == ("RTE", "test sample: exited with status 1")
    assert record["stderr"].startswith("first \ufffd\n") and record["stderr"].endswith("last")
    assert "left out" in record["stderr"] and len(record["stderr"]) < 8192


def test_an_array_too_large_to_map_is_mle(site, cc):
    site.add_problem()
    source = "char big[1L << 45]; int main(int argc, char **argv) { return big[argc]; }"
    verdict, message = outcome(site.grade("sum", cc(source)))
    assert verdict == "MLE" and "static arrays" in message and "256 MiB" in message


def test_a_large_array_that_is_left_alone_costs_nothing(site, cc):
    site.add_problem()
    assert site.grade("sum", cc("char big[1 << 29];" + SUM_SOURCE))["verdict"] == "AC"


def test_a_missing_loader_is_named(site, cc):
    site.add_problem()
    verdict, message = outcome(site.grade("sum", cc(SUM_SOURCE, "-Wl,-I,/lib/ld-absent.so")))
    assert verdict == "SE" and "loader /lib/ld-absent.so" in message


def test_a_missing_library_is_named(site, cc):
    library = cc("int seven(void) { return 7; }", "-shared", "-Wl,-soname,libseven.so")
    site.add_problem()
    verdict, message = outcome(site.grade("sum", cc("int main() { seven(); }", library)))
    assert verdict == "RTE" and "shared library" in message and "libseven.so" in message


def test_half_a_binary_is_not_gradable(site, cc):
    whole = cc(SUM_SOURCE, "-static").read_bytes()
    site.add_problem()
    verdict, message = outcome(site.grade("sum", site.file("half", whole[: len(whole) // 2])))
    assert verdict == "SE" and "cut short" in message


# It waits to be told what to do: SIGUSR1 to answer at once, SIGUSR2 to take 250 ms first.
OBEDIENT = """
    void answer(int number) {
        while (number == SIGUSR2 && clock() < CLOCKS_PER_SEC / 4)
            for (volatile int i = 0; i < 100000; i++);
        write(1, "done\\n", 5);
        _exit(0);
    }
    signal(SIGUSR1, answer);
    signal(SIGUSR2, answer);
    signal(SIGRTMAX, answer);
    for (;;) pause();
"""


@pytest.mark.parametrize(
    ("signals", "verdict", "reason"),
    [
        ((signal.SIGUSR2, signal.SIGUSR1), "AC", "passed"),
        ((signal.SIGUSR2, signal.SIGUSR2), "TLE", "(the run was repeated)"),
        ((signal.SIGKILL, signal.SIGUSR1), "AC", "passed"),
        ((signal.SIGKILL, signal.SIGKILL), "RTE", "SIGKILL"),
    ],
)
def test_a_run_in_the_margin_or_killed_from_outside_is_repeated_once(
    site, cc, signals, verdict, reason
):
    site.configure(time_margin="100%")
    add_problem(
        site, limits={"time": "200ms", "wall": "3m"}, tests=[{"input": "", "answer": "done"}]
    )
    command = site.command("judgectl", "run", "p", cc(main_of(OBEDIENT)), "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        pid = None
        for number in signals:
            pid = wait_for_handler(run, signal.SIGRTMAX, other_than=pid)
            os.kill(pid, number)
        record = json.loads(run.communicate(timeout=PATIENCE)[0])
    assert record["verdict"] == verdict and reason in record["message"]
    assert record["tests"][0]["repeated"] is True


def test_a_run_past_the_margin_is_not_repeated(site):
    assert "repeated" not in probe(site, "spin 60000", wall="60s")["tests"][0]


def test_run_takes_a_private_file_and_a_problem_by_its_path(site, adder):
    folder = site.add_problem().rename(site.folder / "elsewhere")
    file = site.file("mine", adder)
    file.chmod(0o600)
    assert "AC" in site.ctl("run", folder, file).stdout


def test_run_refuses_what_it_cannot_grade(site, adder):
    site.add_problem()
    assert "No such file" in site.ctl("run", "sum", "absent", status=2).stderr
    assert "did you mean" in site.ctl("run", "sun", adder, status=2).stderr
    site.configure(max_file_size="1KiB")
    verdict, message = outcome(site.grade("sum", adder))
    assert verdict == "SE" and "1 KiB" in message
