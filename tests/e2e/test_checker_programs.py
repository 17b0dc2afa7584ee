"""The setter's checkers and interactors, in the ICPC's protocol and in testlib's."""

import pytest
from grading import PROBE, add_package, add_problem, main_of, outcome

# It does what the test's input says: an exit status, then pairs of a feedback file and its text.
PUPPET = main_of(r"""
    FILE *input = fopen(argv[1], "r");
    int status;
    char name[99], text[99], path[999];
    fscanf(input, "%d", &status);
    while (fscanf(input, "%s %[^\n]", name, text) == 2) {
        sprintf(path, "%s%s", argv[3], name);
        fprintf(strcmp(name, "stderr") ? fopen(path, "w") : stderr, "%s\n", text);
    }
    if (status < 0) abort();
    return status;
""")
# INPUT ANSWER FEEDBACK ARG, or INPUT OUTPUT ANSWER: it repeats the first word of each.
ECHO = main_of(r"""
    char word[99];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        fprintf(stderr, "%s ", file && fscanf(file, "%98s", word) == 1 ? word : argv[i]);
    }
    if (argc > 4 && scanf("%98s", word) == 1) fputs(word, stderr);
    return argc > 4 ? 43 : 1;
""")


@pytest.fixture
def hello(cc):
    return cc(main_of('puts("hello");'))


def test_each_protocol_passes_its_files_in_its_order(site, cc, hello):
    files = {"check": cc(ECHO), "1.in": b"in\n" * 50000, "1.ans": "ans"}
    tests = [{"name": "t", "input_file": "1.in", "answer_file": "1.ans"}]
    add_problem(site, files, "icpc", checker={"icpc": "check", "args": ["flag"]}, tests=tests)
    add_problem(site, files, "testlib", checker={"testlib": "check"}, tests=tests)
    assert outcome(site.grade("icpc", hello)) == ("WA", "test t: in ans /tmp/feedback/ flag hello")
    assert outcome(site.grade("testlib", hello)) == ("WA", "test t: in hello ans")


@pytest.mark.parametrize(
    ("protocol", "orders", "verdict", "reason"),
    [
        ("icpc", "42", "AC", "passed"),
        ("icpc", "43 judgemessage.txt off by one", "WA", "test t: off by one"),
        ("icpc", "43", "WA", "gave no reason"),
        ("icpc", "0", "JE", "the output validator check failed: exited with status 0"),
        ("icpc", "-1", "JE", "SIGABRT"),
        ("testlib", "0 stderr ok", "AC", "passed"),
        ("testlib", "1 stderr wrong answer 5 is odd", "WA", "5 is odd"),
        ("testlib", "2 stderr wrong output format", "WA", "wrong output format"),
        ("testlib", "3 stderr FAIL bad answer", "JE", "FAIL bad answer"),
        ("testlib", "0 stderr partially correct (0)", "JE", "use quitp"),
        ("testlib", "7 stderr points 0.5", "WA", "points 0.5"),
        ("testlib", "7 stderr points 1", "AC", "passed"),
        ("testlib", "7 stderr points 50", "JE", "full_points is 1"),
    ],
)
def test_the_exit_status_gives_the_verdict(site, cc, hello, protocol, orders, verdict, reason):
    tests = [{"name": "t", "input": orders, "answer": ""}]
    add_problem(site, {"check": cc(PUPPET)}, checker={protocol: "check"}, tests=tests)
    record = site.grade("p", hello)
    assert record["verdict"] == verdict and reason in record["message"]


def test_feedback_files_belong_to_one_test(site, cc, hello):
    inputs = ["42 judgemessage.txt stale", "43 teammessage.txt try again"]
    tests = [{"input": text, "answer": ""} for text in inputs]
    add_problem(site, {"check": cc(PUPPET)}, checker={"icpc": "check"}, tests=tests)
    record = site.grade("p", hello)
    assert record["team_message"] == "try again" and "stale" not in record["message"]


def test_a_feedback_file_that_is_a_link_is_not_followed(site, cc, hello):
    secret = site.file("secret", "the judge's own file")
    check = cc(main_of(f'chdir(argv[3]); symlink("{secret}", "judgemessage.txt"); return 43;'))
    add_problem(
        site, {"check": check}, checker={"icpc": "check"}, tests=[{"input": "", "answer": ""}]
    )
    assert "gave no reason" in site.grade("p", hello)["message"]


def test_a_run_that_crashed_is_not_checked(site, cc):
    tests = [{"input": "42", "answer": ""}]
    add_problem(site, {"check": cc(PUPPET)}, checker={"icpc": "check"}, tests=tests)
    assert site.grade("p", PROBE)["verdict"] == "RTE"


def test_testlib_points_are_a_share_of_the_test(site, cc, hello):
    tests = [{"input": f"7 stderr points {points}", "answer": ""} for points in (100, 50, 0)]
    add_problem(
        site,
        {"check": cc(PUPPET)},
        checker={"testlib": "check", "full_points": 100},
        tests=[{"group": "all", "points": 30, "scoring": "sum", "tests": tests}],
    )
    record = site.grade("p", hello)
    assert [test["score"] for test in record["tests"]] == [10, 5, 0]
    assert (record["score"], record["max_score"]) == (15, 30)


@pytest.mark.parametrize(
    ("orders", "verdict", "result"),
    [
        ("42", "AC", 100),
        ("42 score.txt 12.5", "AC", 12.5),
        ("42 score_multiplier.txt 0.25", "AC", 25),
        ("42 score.txt 101", "JE", "not between 0 and 100"),
        ("42 score.txt nan", "JE", "not a number"),
        ("42 score.txt 1\nscore_multiplier.txt 1", "JE", "both"),
        ("43 score.txt 1", "JE", "rejected"),
    ],
)
def test_a_packages_validator_may_give_a_score(site, cc, hello, orders, verdict, result):
    metadata = {
        "problem_format_version": "2025-09",
        "name": "Scored",
        "uuid": "1",
        "type": "scoring",
        "limits": {"time_limit": 5},
    }
    add_package(site, metadata, {"data/secret/1": (orders, ""), "output_validator/v.c": PUPPET})
    record = site.grade("p", hello)
    assert record["verdict"] == verdict
    assert result in record["message"] if verdict == "JE" else record["score"] == result


def test_a_legacy_validators_scores_add_up_and_are_required(site, hello):
    metadata = {"type": "scoring", "validation": "custom score"}
    files = {
        ".timelimit": "5",
        "output_validators/v/v.c": PUPPET,
        "data/secret/1": ("42 score.txt 1000", ""),
        "data/secret/2": ("42 score.txt 0.5", ""),
    }
    add_package(site, metadata, files)
    record = site.grade("p", hello)
    assert record["score"] == 1000.5 and "max_score" not in record
    add_package(site, metadata, {"data/secret/3": ("42", "")})
    record = site.grade("p", hello)
    assert record["verdict"] == "JE" and "score" not in record
