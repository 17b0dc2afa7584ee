import subprocess

import pytest
from harness import BIN, PATIENCE


def judge_check(*args, stdin=""):
    return subprocess.run(
        [BIN / "judge-check", *args], input=stdin, capture_output=True, text=True, timeout=PATIENCE
    )


@pytest.fixture
def check(site):
    """check(...) gives the exit status and the judge's message."""

    def run(checker, test, output, *flags):
        path = site.file("test", test.encode())
        feedback = path.with_name("judgemessage.txt")
        feedback.unlink(missing_ok=True)
        done = judge_check(checker, path, path, f"{path.parent}/", *flags, stdin=output)
        return done.returncode, feedback.read_text() if feedback.exists() else done.stderr

    return run


@pytest.mark.parametrize(
    ("checker", "flags", "test", "right", "wrong", "reason"),
    [
        ("hide-and-seek-4", [], "5 17", "4 5 4 8 16 17", "4 5 10 9 19 17", "step 3 goes from 9"),
        ("two-ladders", [], "0 1 2\n2\n1 2\n1 2", "4\n", "3\n", "expected 4, found 3"),
        ("tokens", [], "a\nb", "a b ", "a B", 'expected "b", found "B"'),
        ("exact", [], "a\nb", "a\nb\n", "a b", 'expected "a", found "a b"'),
        ("float", [], "x 1", "x 1.0000005", "x 1.000002", "1e-06 is allowed"),
        ("float", ["float_absolute_tolerance", "0.1"], "x 1", "x 1.05", "X 1", 'found "X"'),
        ("icpc", [], "yes 1", "YES 1", "yes 1.0", 'found "1.0"'),
    ],
)
def test_checks_as_an_icpc_validator(check, checker, flags, test, right, wrong, reason):
    for saved in (test + "\n", "\ufeff" + test.replace("\n", "\r\n")):
        assert check(checker, saved, right, *flags) == (42, "")
        status, message = check(checker, saved, wrong, *flags)
        assert status == 43 and reason in message


@pytest.mark.parametrize("checker", ["hide-and-seek-4", "two-ladders"])
def test_generates_validates_and_solves(check, checker):
    test = judge_check(checker, "--generate", "large", "7").stdout
    assert test != judge_check(checker, "--generate", "large", "8").stdout
    assert judge_check(checker, "--validate", stdin=test).returncode == 42
    assert judge_check(checker, "--validate", stdin=test + "0").returncode == 43
    assert check(checker, test, judge_check(checker, "--solve", stdin=test).stdout) == (42, "")


def test_reads_a_long_output_from_a_pipe(check):
    path = " ".join(map(str, range(100000, -1, -1)))
    assert check("hide-and-seek-4", "100000 0", f"100000\n{path}") == (42, "")


def test_a_bad_test_is_a_fault_and_not_a_wrong_answer(check):
    status, message = check("hide-and-seek-4", "5 100001", "0")
    assert status == 2 and "K is 100001, which is outside 0..100000" in message


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "Usage:"),
        (["token", "--solve"], 'unknown checker "token"'),
        (["tokens", "--solve"], "tokens only compares"),
        (["two-ladders", "--solve"], "expected sx, found nothing"),
        (["two-ladders", "--generate", "huge", "1"], 'no generator "huge"'),
        (["two-ladders", "--generate", "tiny", "x"], 'expected SEED, found "x"'),
        (["tokens", "in", "/missing.ans", "."], "cannot open /missing.ans"),
        (["icpc", "in", "ans", ".", "float_tolerance"], "expected a tolerance"),
    ],
)
def test_wrong_usage_names_the_cause(args, message):
    done = judge_check(*args)
    assert done.returncode == 2 and message in done.stderr
