"""Programs of several files: setters' folders, build scripts, and included files."""

import pytest
from languages_support import SHIPPED, add_problem, case, expect, needs

FOLDERS = {
    "c": {
        "solve.c": '#include <stdio.h>\n#include "lib/seven.h"\n'
        'int main() { printf("%d", seven()); }',
        "lib/seven.h": "int seven(void);",
        "lib/seven.c": "int seven(void) { return 7; }",
        "README.md": "Not a source.",
    },
    "java": {
        "app/Solve.java": "package app; class Solve {"
        " public static void main(String[] a) { System.out.println(lib.Seven.VALUE); } }",
        "lib/Seven.java": "package lib; public class Seven { public static int VALUE = 7; }",
    },
    "python3": {
        "a_helper.py": "SEVEN = 7",
        "__main__.py": "import a_helper\nprint(a_helper.SEVEN)",
    },
    "javascript": {"a.js": "exports.seven = 7", "main.js": "console.log(require('./a').seven)"},
    "go": {
        "a.go": "package main\nconst seven = 7",
        "b.go": 'package main\nimport "fmt"\nfunc main() { fmt.Println(seven) }',
    },
    "rust": {"a.rs": "pub const X: i32 = 7;", "main.rs": 'mod a; fn main() { print!("{}", a::X) }'},
}


def grade_by_reference(site, adder, files, **reference):
    """The verdict of a right binary, where a folder's program has to supply the answer."""
    files = {f"solve/{name}": text for name, text in files.items()}
    problem = {"tests": [{"input": "3 4"}], "reference": {"path": "solve", **reference}}
    add_problem(site, "sum", {}, files, **problem)
    return site.grade("sum", adder)


@pytest.mark.parametrize(("language", "files"), [case(*item) for item in FOLDERS.items()])
def test_a_folder_is_one_program(site, adder, language, files):
    expect(grade_by_reference(site, adder, files), "AC")


@needs("python3")
def test_an_entry_point_overrides_the_usual_one(site, adder):
    files = {"main.py": "print(0)", "right.py": "print(7)"}
    expect(grade_by_reference(site, adder, files, entry_point="right.py"), "AC")
    record = expect(grade_by_reference(site, adder, files, entry_point="rihgt.py"), "JE")
    assert "rihgt.py" in record["message"]


@needs("c")
def test_scripts_work_without_their_modes_and_with_crlf(site, adder):
    files = {
        "build": b"#!/bin/sh\r\ngcc -o sum sum.c\r\n",
        "run": b'#!/bin/sh\r\nexec "$(dirname "$0")/sum"\r\n',
        "sum.c": SHIPPED["c"]["example"],
    }
    expect(grade_by_reference(site, adder, files), "AC")


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        ({"run": "cat seven", "seven": "7"}, "AC"),
        ({"build": "echo 'echo 7' >real; ln -s real run"}, "AC"),
        ({"build": "true"}, "JE"),
        ({"build": "false", "run": "echo 7"}, "JE"),
    ],
)
def test_either_script_may_be_missing_but_not_fail(site, adder, files, verdict):
    expect(grade_by_reference(site, adder, files), verdict)


@needs("python3")
def test_included_files_call_the_submission_and_replace_its_namesakes(site):
    files = {"include/main.py": "import adder\nprint(adder.add(3, 4))", "include/adder.py": ""}
    add_problem(site, "sum", {"3 4": "7"}, files, include={"python3": "include"})
    right = "def add(a, b): return a + b"
    expect(site.grade("sum", site.file("adder.py", right)), "RTE")

    (site.problems / "sum/include/adder.py").unlink()
    expect(site.grade("sum", site.file("adder.py", right)), "AC")


@needs("c")
def test_a_problem_may_limit_languages_and_source_size(site, adder):
    add_problem(site, "sum", {"3 4": "7"}, languages=["c"], limits={"source": "1KiB"})
    assert "does not take" in expect(site.grade("sum", adder), "SE")["message"]
    large = site.file("a.c", ";" * 2000)
    assert "limit of 1 KiB" in expect(site.grade("sum", large), "SE")["message"]
