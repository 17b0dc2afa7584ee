"""Counterexamples. Budgets are ample here: a search that has found its result ends by itself."""

import json
import os
import pty
import subprocess

import pytest
from harness import BIN, PATIENCE, ROOT

CHECKERS = {"13913": "hide-and-seek-4", "TwoLadders": "two-ladders"}
FAIL_ONLY_WHEN_LARGE = {
    "doubles_only_below_50000.c",
    "leaves_out_100000.c",
    "sixteen_bit_counts.c",
    "small_infinity.c",
}
WRONG_ON_SMALL_INPUTS = [
    pytest.param(path.parents[2].name, path, id=path.name)
    for folder in ("wrong_answer", "run_time_error")
    for path in sorted(ROOT.glob(f"problems/*/solutions/{folder}/*"))
    if path.name not in FAIL_ONLY_WHEN_LARGE and path.suffix == ".c"
]

# The largest of n numbers, where n is at least 2 and no number is 0.
LARGEST = """
    checker: tokens
    feedback: full
    counterexample: 60s
    reference: reference.c
    generators: {list: generator.c}
    tests: [{input: "6\\n-40 -17 -93 -8 -55 -21"}]
"""
VALIDATED = LARGEST + "    validator: validator.c\n"
LIST_READER = r"""
    #include <stdio.h>
    #include <stdlib.h>
    int main(void) {
        int n, x, best = FIRST;
        if (scanf("%d", &n) != 1 || n < 2) return 1;
        while (n--) {
            if (scanf("%d", &x) != 1 || x == 0) return 1;
            if (x > best) best = x;
            EACH;
        }
        printf("%d\n", best);
        return scanf("%d", &x) == 1;
    }
"""
GENERATOR = r"""
    #include <stdio.h>
    #include <stdlib.h>
    int main(int argc, char **argv) {
        srand(atoi(argv[1]));
        int n = 20 + rand() % 20, sign = rand() % 2 ? 1 : -1;
        printf("%d\n", n);
        while (n--) printf("%d%c", sign * (100 + rand() % 900), n ? ' ' : '\n');
    }
"""


def list_program(first="-1000", each=""):
    return LIST_READER.replace("FIRST", first).replace("EACH", each)


def add_largest(site, text=VALIDATED, **files):
    sources = {"reference": list_program(), "validator": list_program(), "generator": GENERATOR}
    site.add_problem("largest", text, {f"{k}.c": v for k, v in (sources | files).items()})


def stress(site, problem, file, time="60s", status=1):
    done = site.ctl("stress", problem, file, "--time", time, "--json", status=status)
    return json.loads(done.stdout)


def judge_check(site, problem, example, output):
    path = site.file("input", example["input"])
    command = [BIN / "judge-check", CHECKERS[problem], path, path, path.parent]
    return subprocess.run(command, input=output, capture_output=True, text=True).returncode


@pytest.mark.parametrize(("problem", "source"), WRONG_ON_SMALL_INPUTS)
def test_shrinks_each_wrong_solution_to_a_small_input(site, problem, source):
    site.add_shipped(problem)
    example = stress(site, problem, source)["counterexample"]

    numbers = [int(word) for word in example["input"].split()]
    assert max(numbers) <= 100 if problem == "13913" else numbers[3] <= 4
    assert judge_check(site, problem, example, example["expected"]) == 42
    if source.parent.name == "wrong_answer":
        assert judge_check(site, problem, example, example["output"]) == 43
    else:
        assert example["verdict"] == "RTE"


def test_goes_on_to_large_inputs_and_shrinks_them_to_the_threshold(site):
    source = site.add_shipped("13913") / "solutions/wrong_answer/sixteen_bit_counts.c"
    assert stress(site, "13913", source)["counterexample"]["input"] == "65536 0\n"


def test_tells_a_reader_the_input_the_answers_and_the_reason(site):
    source = site.add_shipped("13913") / "solutions/wrong_answer/path_backwards.c"
    done = site.ctl("stress", "13913", source, "--time", "60s", status=1)
    assert "the path starts at" in done.stdout
    assert {"0 1", "1 0"} <= {line.strip() for line in done.stdout.splitlines()}
    assert done.stderr == ""


def test_a_right_program_passes_with_progress_on_a_terminal(site, cc):
    right = cc(site.add_shipped("TwoLadders") / "solutions/accepted/floor_by_floor.c")
    ours, theirs = pty.openpty()
    command = site.command("judgectl", "stress", "TwoLadders", right, "--time", "1s", "--json")
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, timeout=PATIENCE)
    progress = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)

    record = json.loads(done.stdout)
    assert (done.returncode, record["verdict"]) == (0, "AC") and "counterexample" not in record
    assert record["passed"] == record["total"] > 0
    assert b"inputs passed" in progress


def test_shrinks_any_problem_within_what_its_validator_allows(site, cc):
    add_largest(site)
    example = stress(site, "largest", cc(list_program(first="0")))["counterexample"]
    assert (example["input"], example["expected"], example["output"]) == (
        "2\n-1 -1\n",
        "-1\n",
        "0\n",
    )


def test_without_a_validator_reports_only_generated_inputs(site, cc):
    add_largest(site, LARGEST)
    record = stress(site, "largest", cc(list_program(first="0")))
    assert "not shrunk, as the problem has no validator" in record["message"]
    count, *values = map(int, record["counterexample"]["input"].split())
    assert count == len(values) >= 20 and max(values) <= -100


def test_a_hang_is_found_even_when_it_outlasts_the_time(site, cc):
    add_largest(site, VALIDATED + "    limits: {time: 600ms}\n")
    record = stress(site, "largest", cc(list_program(each="for (;;);")), time="500ms")
    assert record["verdict"] == record["counterexample"]["verdict"] == "TLE"


def test_an_invalid_generated_input_is_the_problems_fault(site, cc):
    add_largest(site, generator='int main(void) { puts("1 5"); }')
    record = stress(site, "largest", cc(list_program()), status=2)
    assert record["verdict"] == "JE" and "generator list, seed 1000000" in record["message"]


def test_says_what_stands_in_the_way(site, adder):
    site.add_problem()
    assert "it has no generator" in site.ctl("stress", "sum", adder, status=2).stderr
    assert "expected a duration" in site.ctl("stress", "sum", adder, "--time", "5", status=2).stderr
    assert stress(site, "sum", site.file("a.c", "not C"))["verdict"] == "CE"


@pytest.mark.parametrize(
    ("mistake", "verdict", "smallest"),
    [
        ({"first": "0"}, "WA", "2\n-1 -1\n"),
        ({"each": "if (x < -50) abort()"}, "RTE", "2\n1 -51\n"),
    ],
)
def test_the_daemon_attaches_one_to_the_record(site, cc, mistake, verdict, smallest):
    add_largest(site)
    site.start()
    site.drop("largest", cc(list_program(**mistake)))
    (record,) = site.wait_records(1)
    assert record["verdict"] == verdict and len(record["tests"]) == 1
    assert sorted(record["counterexample"]["input"].split()) == sorted(smallest.split())


def test_a_broken_generator_does_not_change_the_verdict(site, cc):
    add_largest(site, generator="int main(void) { return 1; }")
    record = site.grade("largest", cc(list_program(first="0")))
    assert record["verdict"] == "WA"
    assert record["counterexample"]["input"] == "2\n-1 -1\n"
