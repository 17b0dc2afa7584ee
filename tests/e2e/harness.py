"""A judge installation in a temporary folder, driven through the real programs."""

import json
import os
import shutil
import subprocess
import textwrap
import time
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("JUDGED_BUILD", ROOT / "build")).resolve() / "bin"
# Only a hang should reach this: no test asserts on speed.
PATIENCE = 180

SUM_PROBLEM = """
    checker: tokens
    feedback: full
    tests:
      - {name: sample, sample: true, input: "3 4", answer: "7"}
      - {name: negative, input: "-5 2", answer: "-3"}
"""
SUM_SOURCE = r"""
    #include <stdio.h>
    int main(void) { long a, b; scanf("%ld %ld", &a, &b); printf("%ld\n", a + b); }
"""


def wait_until(condition, what):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        shutil.copy(content, path)
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        path.write_text(textwrap.dedent(content).lstrip("\n"))
    return path


class Site:
    def __init__(self, folder, cache):
        self.folder = folder
        self.config = folder / "config.yaml"
        self.queue, self.problems, self.state, self.logs = (
            folder / name for name in ("queue", "problems", "state", "log")
        )
        self.problems.mkdir()
        self.settings = {
            "queue_dir": "queue",
            "problems_dir": "problems",
            "state_dir": "state",
            "log_dir": "log",
            "cache_dir": str(cache),
            "workers": 1,
        }
        self.configure()
        self.daemon = None
        self.processes = []

    def configure(self, **settings):
        self.settings.update(settings)
        self.config.write_text(yaml.safe_dump(self.settings))

    def file(self, name, content):
        return write(self.folder / "files" / name, content)

    def add_problem(self, name="sum", text=SUM_PROBLEM, files=None):
        for path, content in {"problem.yaml": text, **(files or {})}.items():
            write(self.problems / name / path, content)
        return self.problems / name

    def add_shipped(self, name):
        return shutil.copytree(ROOT / "problems" / name, self.problems / name)

    def command(self, program, *args):
        return [str(part) for part in (BIN / program, "--config", self.config, *args)]

    def call(self, program, *args, status=0, **options):
        """Runs a program to its end. `status` is the expected one, or a tuple of them."""
        done = subprocess.run(
            self.command(program, *args),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            **options,
        )
        expected = status if isinstance(status, tuple) else (status,)
        assert done.returncode in expected, f"{done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def ctl(self, *args, **options):
        return self.call("judgectl", *args, **options)

    def grade(self, problem, file):
        """The record of `judgectl run`."""
        done = self.ctl("run", problem, file, "--json", status=(0, 1, 2))
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def spawn(self, program, *args, **options):
        """Starts a program that is stopped when the test ends. Its output goes to PROGRAM.out."""
        with open(self.folder / f"{program}.out", "ab") as out:
            process = subprocess.Popen(
                self.command(program, *args), stdout=out, stderr=out, **options
            )
        self.processes.append(process)
        return process

    def output(self, program="judged"):
        return (self.folder / f"{program}.out").read_text(errors="replace")

    def start(self, **options):
        """Starts the daemon and waits for it to say that it is ready."""
        (self.folder / "judged.out").touch()
        earlier = self.output().count("judged: ready")
        self.daemon = self.spawn("judged", **options)

        def ready():
            assert self.daemon.poll() is None, self.output()
            return self.output().count("judged: ready") > earlier

        wait_until(ready, "the daemon to start")
        return self.daemon

    def stop(self):
        self.daemon.terminate()
        assert self.daemon.wait(PATIENCE) == 0, self.output()

    def drop(self, problem, content, name=None, user=None):
        """Drops a Path, bytes or text by write-then-rename."""
        target = self.queue / problem / (user or "") / (name or content.name)
        return write(target.with_name(".part"), content).rename(target)

    def records(self):
        log = self.logs / "verdicts.jsonl"
        lines = log.read_bytes().split(b"\n")[:-1] if log.exists() else []
        return [json.loads(line) for line in lines]

    def wait_records(self, count):
        def enough():
            assert not self.daemon or self.daemon.poll() is None, self.output()
            return len(self.records()) >= count

        wait_until(enough, f"{count} verdicts")
        return self.records()

    def close(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            try:
                process.wait(30)
            finally:
                process.kill()
