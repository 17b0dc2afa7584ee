import json

import pytest
import yaml

VERDICTS = {
    "accepted": "AC",
    "wrong_answer": "WA",
    "time_limit_exceeded": "TLE",
    "memory_limit_exceeded": "MLE",
    "run_time_error": "RTE",
}


@pytest.mark.parametrize("problem", ["13913", "TwoLadders"])
def test_every_example_solution_gets_its_verdict(site, problem):
    folder = site.add_shipped(problem)
    report = json.loads(site.ctl("verify", problem, "--json").stdout)

    expected = {
        str(path.relative_to(folder)): VERDICTS[path.parent.name]
        for path in folder.glob("solutions/*/*")
    }
    assert {each["name"]: each.get("verdict") for each in report["solutions"]} == expected
    assert sum(verdict == "WA" for verdict in expected.values()) >= 12
    assert report["validated"] == report["tests"] <= 150
    assert report["warnings"] == []


@pytest.mark.parametrize(
    ("name", "before", "printing"),
    [
        ("TwoLadders.cpp", "map<int, set<int>", 'printf("debug"); cout << 1 << endl; '),
        ("TwoLadders.java", "long[] coins =", 'System.out.println("debug"); '),
        ("TwoLadders.py", "walked = {sx", 'print("debug"); '),
    ],
)
def test_only_what_a_class_returns_counts(site, name, before, printing):
    problem = site.add_shipped("TwoLadders")
    text = '{checker: two-ladders, tests: [{input: "0 1 2\\n2\\n1 2\\n1 2"}], drivers: %s}'
    drivers = yaml.safe_load((problem / "problem.yaml").read_text())["drivers"]
    (problem / "problem.yaml").write_text(text % json.dumps(drivers))
    source = (problem / "solutions/accepted" / name).read_text()
    assert before in source
    source = source.replace(before, printing + before, 1)
    source = source.replace("#include", "#include <iostream>\n#include", 1)
    record = site.grade("TwoLadders", site.file(name, source))
    assert record["verdict"] == "AC", record
