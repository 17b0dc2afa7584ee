#!/usr/bin/python3
"""Grades on a three-node broker while workers, nodes, the network and the daemon fail, and checks
that no submission is lost, doubled or changed.

It needs root, to make a private network namespace with one more inside it for each worker. The
machine's own network is not touched.
"""

import argparse
import contextlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cluster_network import Network, Nodes, wait_until

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("JUDGED_BUILD", ROOT / "build")).resolve() / "bin"

PROBLEM = """\
checker: tokens
limits: {time: 60s}
tests:
  - {name: first, input: "3 4", answer: "7"}
  - {name: second, input: "-5 2", answer: "-3"}
"""
# It sleeps so that most faults strike in the middle of a job.
SOURCE = r"""
#include <stdio.h>
#include <unistd.h>
int main(void) {
    long a, b;
    scanf("%ld %ld", &a, &b);
    usleep(40000);
    printf("%ld\n", ANSWER);
    return STATUS;
}
"""
# By verdict: how the program is built, and the tests that it passes.
KINDS = {
    "AC": (["-DANSWER=a+b", "-DSTATUS=0"], 2),
    "WA": (["-DANSWER=7L", "-DSTATUS=0"], 1),
    "RTE": (["-DANSWER=a+b", "-DSTATUS=3"], 0),
}


class Soak:
    def __init__(self, options: argparse.Namespace, folder: Path, stack: contextlib.ExitStack):
        self.options = options
        self.folder = folder
        self.random = random.Random(options.seed)
        self.expected: dict[str, str] = {}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.workers = [f"worker{i}" for i in range(options.workers)]
        self.network = stack.enter_context(contextlib.closing(Network(self.workers)))
        self.nodes = stack.enter_context(contextlib.closing(Nodes(folder)))
        stack.callback(self.stop_all)

        (folder / "problems/sum").mkdir(parents=True)
        (folder / "problems/sum/problem.yaml").write_text(PROBLEM)
        self.programs = {verdict: self.compile(flags) for verdict, (flags, _) in KINDS.items()}

    def compile(self, flags: list[str]) -> bytes:
        binary = self.folder / "a.out"
        command = ["gcc", "-w", "-xc", "-", "-o", str(binary), *flags]
        subprocess.run(command, input=SOURCE.encode(), check=True)
        return binary.read_bytes()

    def spawn(self, name: str, command: list[str], settings: dict[str, Any]) -> None:
        broker = {"url": self.nodes.urls, "lease": f"{self.options.lease}s", "replicas": 3}
        settings["broker"] = broker | settings.get("broker", {})
        config = self.folder / f"{name}.yaml"
        config.write_text(json.dumps(settings))
        with open(self.folder / f"{name}.log", "ab") as log:
            self.processes[name] = subprocess.Popen(
                [*command, "--config", config], stdout=log, stderr=log
            )

    def start_daemon(self, local_slots: int = 0) -> None:
        folders = {f"{name}_dir": name for name in ("queue", "problems", "state", "log")}
        self.spawn("daemon", [str(BIN / "judged")], {**folders, "workers": local_slots})
        wait_until((self.folder / "queue/sum").exists, "the daemon's queue")

    def start_worker(self, name: str) -> None:
        settings = {"state_dir": name, "workers": 2, "broker": {"worker_name": name}}
        self.spawn(name, [*self.network.enter(name), str(BIN / "judge-worker")], settings)

    def kill(self, name: str) -> None:
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def stop_all(self) -> None:
        for process in self.processes.values():
            process.terminate()
        for process in self.processes.values():
            process.wait()

    def drop(self, count: int) -> None:
        for _ in range(count):
            name = f"s{len(self.expected)}"
            self.expected[name] = self.random.choice(list(KINDS))
            folder = self.folder / f"queue/sum/user{self.random.randrange(10)}"
            folder.mkdir(exist_ok=True)
            # The name on the end makes each file one that no worker has seen.
            (folder / ".part").write_bytes(self.programs[self.expected[name]] + name.encode())
            (folder / ".part").rename(folder / name)

    def lines(self, log: str = "verdicts.jsonl") -> list[bytes]:
        path = self.folder / "log" / log
        return path.read_bytes().split(b"\n")[:-1] if path.exists() else []

    def wait_verdicts(self, count: int) -> None:
        def enough() -> bool:
            dead = [name for name, process in self.processes.items() if process.poll() is not None]
            if dead:
                raise SystemExit(f"{dead} ended unasked")
            return len(self.lines()) >= min(count, len(self.expected))

        wait_until(enough, f"{count} verdicts")

    def busy_worker(self) -> str:
        """One that has just given a verdict, and so has been handed its next job."""
        name: str = json.loads(self.lines()[-1])["worker"].partition("/")[0]
        return name if name in self.workers else self.workers[0]

    def kill_worker(self) -> None:
        name = self.busy_worker()
        self.kill(name)
        self.start_worker(name)

    def cut_worker_off(self) -> None:
        name = self.busy_worker()
        self.network.cut(name)
        time.sleep(self.options.lease * self.random.uniform(1.5, 3))
        self.network.mend(name)

    def kill_leader(self) -> None:
        leader = self.nodes.leader()
        self.nodes.kill(leader)
        self.wait_verdicts(len(self.expected))
        self.nodes.start(leader)
        self.nodes.wait_replicated()

    def kill_daemon(self) -> None:
        self.kill("daemon")
        self.start_daemon()

    def lose_broker(self) -> None:
        """With every node down, a local slot must take all that is waiting and all that comes."""
        self.kill("daemon")
        self.start_daemon(local_slots=1)
        self.wait_verdicts(len(self.lines()) + 5)
        for name in self.nodes.names:
            self.nodes.kill(name)
        self.drop(min(5, self.options.submissions - len(self.expected)))
        self.wait_verdicts(len(self.expected))
        for name in self.nodes.names:
            self.nodes.start(name)
        self.kill_daemon()
        self.nodes.wait_replicated()

    def run(self) -> Counter[str]:
        """Drops a batch for each fault, and lets the fault strike while that is being graded."""
        self.start_daemon()
        for name in self.workers:
            self.start_worker(name)
        cycle: list[Callable[[], None]] = [
            *(self.kill_worker, self.kill_leader, self.kill_daemon, self.cut_worker_off),
            *(self.lose_broker, self.kill_worker, self.cut_worker_off, self.kill_worker),
        ]
        faults = [cycle[i % len(cycle)] for i in range(self.options.faults)]
        for done, fault in enumerate(faults):
            started, before = time.monotonic(), len(self.expected)
            batch = (self.options.submissions - before) // (len(faults) - done)
            self.drop(batch)
            self.wait_verdicts(before + self.random.randint(1, max(1, batch // 3)))
            fault()
            self.wait_verdicts(len(self.expected))
            seconds = time.monotonic() - started
            print(f"{len(self.expected):6} graded  {seconds:5.1f} s  {fault.__name__}", flush=True)
        # Results that are still on their way get the chance to be counted twice.
        time.sleep(self.options.lease * 2)
        self.stop_all()
        return Counter(fault.__name__ for fault in faults)

    def check(self) -> bool:
        records = [json.loads(line) for line in self.lines()]
        counts = Counter(record["file"] for record in records)
        config, limit = self.folder / "daemon.yaml", str(2 * len(self.expected))
        stored = subprocess.run(
            [BIN / "judgectl", "--config", config, "log", "--json", "--limit", limit],
            stdout=subprocess.PIPE,
            check=True,
        ).stdout.splitlines()

        def is_right(record: dict[str, Any]) -> bool:
            verdict = self.expected[record["file"]]
            return (record["verdict"], record["passed"]) == (verdict, KINDS[verdict][1])

        findings = {
            "lost": [name for name in self.expected if name not in counts],
            "doubled": [name for name, count in counts.items() if count > 1],
            "changed": [record["file"] for record in records if not is_right(record)],
        }
        logs_agree = len(self.lines("verdicts.log")) == len(records) and records == [
            json.loads(line) for line in stored
        ]
        graders = Counter(record["worker"].partition("/")[0] for record in records)
        print(f"{len(self.expected)} submissions, graded by {dict(graders)}")
        for what, names in findings.items():
            print(f"{len(names)} {what}", *names[:10])
        print("the logs and the database", "agree" if logs_agree else "DISAGREE")
        return logs_agree and not any(findings.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=2000)
    parser.add_argument("--faults", type=int, default=24)
    parser.add_argument("--workers", type=int, default=3, help="each has two slots")
    parser.add_argument("--lease", type=float, default=10, help="in seconds")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, help="a new folder, to keep the logs in")
    options = parser.parse_args()
    if os.geteuid() != 0:
        parser.error("making network namespaces needs root")
    if not 0 < 10 * options.faults <= options.submissions:
        parser.error("there must be a fault, and ten submissions for each")

    with contextlib.ExitStack() as stack:
        folder = options.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(exist_ok=not options.folder)
        soak = Soak(options, folder.resolve(), stack)
        print("faults:", dict(soak.run()))
        passed = soak.check()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
