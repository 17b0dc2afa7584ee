def test_grades_a_drop(site, adder):
    site.add_problem()
    site.start()
    site.drop("sum", adder)
    assert site.wait_records(1)[0]["verdict"] == "AC"
    site.ctl("submit", "sum", adder, "--wait")
    print(site.ctl("status").stdout, site.ctl("log").stdout)
    site.stop()
    site.drop("sum", adder)
    assert " AC " in site.call("judged", "--once").stdout
    print(site.output())
