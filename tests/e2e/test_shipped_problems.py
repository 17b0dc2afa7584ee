import json

import pytest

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
