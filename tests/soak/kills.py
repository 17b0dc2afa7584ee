#!/usr/bin/env python3
"""Drops submissions while killing the daemon, its slots and their boxes at random moments.

Exits 1 if a submission is lost or doubled, a verdict is not the expected one, or a process, cgroup
or descriptor is left over.
"""

import argparse
import ctypes
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

PATIENCE_SECONDS = 150
PR_SET_CHILD_SUBREAPER = 36
CONFIG = "{{queue_dir: queue, problems_dir: problems, state_dir: state, log_dir: log, workers: {}}}"
PROBLEM = '{checker: tokens, tests: [{input: "3 4", answer: "7"}, {input: "1 1", answer: "2"}]}'
SOURCE = """
    #include <stdio.h>
    int main(void) { long a, b; scanf("%ld %ld", &a, &b); BODY; }
"""
BODIES = {"AC": 'printf("%ld", a + b)', "WA": 'puts("7")', "RTE": "return 3"}
# How many generations below the daemon each is.
VICTIMS = {"daemon": 0, "slot": 1, "box": 2}


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.002)


def children(pid: int) -> list[int]:
    try:
        return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return []


def build_programs(folder: Path) -> dict[str, bytes]:
    programs = {"SE": b"not a program"}
    for verdict, body in BODIES.items():
        command = ["cc", "-w", "-O1", "-xc", "-", "-o", str(folder / verdict)]
        subprocess.run(command, input=SOURCE.replace("BODY", body), text=True, check=True)
        programs[verdict] = (folder / verdict).read_bytes()
    return programs


class Soak:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.random = random.Random(options.seed)
        self.programs = build_programs(folder)
        self.expected: dict[str, str] = {}
        self.kills: Counter[str] = Counter()
        self.slots: set[int] = set()
        self.logged = self.logged_bytes = self.starts = 0
        (folder / "config.yaml").write_text(CONFIG.format(options.workers))
        (folder / "problems/sum").mkdir(parents=True)
        (folder / "problems/sum/problem.yaml").write_text(PROBLEM)
        self.daemon = self.start()

    def start(self) -> "subprocess.Popen[bytes]":
        self.starts = self.output().count("judged: ready")
        command = [self.options.bin / "judged", "--config", self.folder / "config.yaml"]
        with open(self.folder / "judged.out", "ab") as out:
            return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=out)

    def output(self) -> str:
        path = self.folder / "judged.out"
        return path.read_text() if path.exists() else ""

    def is_ready(self) -> bool:
        if self.daemon.poll() is not None:
            raise ChildProcessError(f"the daemon ended by itself with {self.daemon.returncode}")
        return self.output().count("judged: ready") > self.starts

    def count_logged(self) -> int:
        if not self.is_ready():
            return self.logged
        with open(self.folder / "log/verdicts.log", "rb") as log:
            log.seek(self.logged_bytes)
            fresh = log.read()
        self.logged += fresh.count(b"\n")
        self.logged_bytes += fresh.rfind(b"\n") + 1
        return self.logged

    def drop(self) -> None:
        name = f"drop-{len(self.expected)}"
        verdict = self.random.choice(["AC", "AC", "AC", "WA", "WA", "RTE", "SE"])
        self.expected[name] = verdict
        folder = self.folder / "queue/sum" / self.random.choice(["", "alice", "bob", "carol"])
        folder.mkdir(exist_ok=True)
        # Bytes after the end of a program make it another file, and change nothing else.
        content = self.programs[verdict] + self.random.choice([b"", name.encode()])
        if self.random.random() < 0.5:
            (folder / name).write_bytes(content)
        else:
            (folder / ".part").write_bytes(content)
            (folder / ".part").rename(folder / name)

    def generation(self, depth: int) -> list[int]:
        pids = [self.daemon.pid]
        for _ in range(depth):
            pids = [child for pid in pids for child in children(pid)]
        return pids

    def reap_orphans(self) -> None:
        """As init would, since this process is a subreaper."""
        for pid in children(os.getpid()):
            if pid != self.daemon.pid:
                os.waitpid(pid, os.WNOHANG)

    def kill(self) -> None:
        self.reap_orphans()
        self.slots.update(self.generation(1))
        victim = self.random.choice(list(VICTIMS))
        pids = self.generation(VICTIMS[victim])
        if victim == "daemon" or not pids:
            self.kills["daemon"] += 1
            self.daemon.kill()
            self.daemon.wait()
            self.daemon = self.start()
            return
        self.kills[victim] += 1
        try:
            os.kill(self.random.choice(pids), signal.SIGKILL)
        except ProcessLookupError:
            pass

    def run_round(self, goal: int) -> None:
        """Makes drops up to goal, with one kill among them or while they are graded."""
        earlier = len(self.expected)
        among = self.random.randint(earlier, 2 * goal - earlier)
        while len(self.expected) < min(among, goal):
            self.drop()
        if among > goal:
            wait_until(lambda: self.count_logged() >= among - (goal - earlier) - 1, "verdicts")
        time.sleep(self.random.random() * 0.003)
        self.kill()
        while len(self.expected) < goal:
            self.drop()
        # Mostly waiting for progress keeps one job from meeting five deaths, which is rightly JE.
        if self.kills.total() % 4:
            wait_until(lambda: self.count_logged() >= earlier, "verdicts")

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.daemon.pid}/fd"))

    def run(self) -> None:
        wait_until(self.is_ready, "the daemon to start")
        fresh = self.descriptors()
        for kill in range(self.options.kills):
            self.run_round(self.options.drops * (kill + 1) // self.options.kills)
        while len(self.expected) < self.options.drops:
            self.drop()
        wait_until(lambda: self.count_logged() >= self.options.drops, "the last verdicts")
        wait_until(lambda: not self.queued(), "the queue to empty")
        wait_until(lambda: self.descriptors() <= fresh, f"a return to {fresh} descriptors")

    def queued(self) -> list[str]:
        return [name for _, _, names in os.walk(self.folder / "queue") for name in names]

    def stop(self) -> None:
        self.reap_orphans()
        self.slots.update(self.generation(1))
        self.daemon.terminate()
        if self.daemon.wait(PATIENCE_SECONDS) != 0:
            raise ChildProcessError(f"the daemon answered SIGTERM with {self.daemon.returncode}")

    def faults(self) -> list[str]:
        lines = (self.folder / "log/verdicts.jsonl").read_text().splitlines()
        records = [json.loads(line) for line in lines]
        counts = Counter(record["file"] for record in records)
        faults = [
            f"{name} has {counts[name]} records" for name in self.expected if counts[name] != 1
        ]
        faults += [
            f"{record['file']} got {record['verdict']}: {record['message']}"
            for record in records
            if record["verdict"] != self.expected[record["file"]]
        ]
        plain = (self.folder / "log/verdicts.log").read_text().splitlines()
        if [line.split()[1:3] for line in plain] != [
            [f"#{r['id']}", r["verdict"]] for r in records
        ]:
            faults.append("verdicts.log and verdicts.jsonl differ")
        for top, folders, _ in os.walk("/sys/fs/cgroup"):
            for name in folders:
                if any(name.startswith(f"judged-box-{pid}-") for pid in self.slots):
                    faults.append(f"the cgroup {top}/{name} is left over")
        return faults


def all_have_ended() -> bool:
    """As a subreaper this process inherits whatever outlives a daemon."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return True
    return False


def run(soak: Soak) -> list[str]:
    try:
        soak.run()
        soak.stop()
        wait_until(all_have_ended, "the last processes to end")
    except (TimeoutError, ChildProcessError) as error:
        return [str(error), soak.output()[-2000:], *soak.faults()]
    finally:
        soak.daemon.kill()
    return soak.faults()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[2] / "build/bin")
    parser.add_argument("--drops", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    options = parser.parse_args()

    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="judged-soak-") as folder:
        soak = Soak(options, Path(folder))
        faults = run(soak)
        interrupted = soak.output().count("was interrupted")
    summary = {
        "seed": options.seed,
        "verdicts": soak.logged,
        "kills": dict(soak.kills),
        "interrupted jobs": interrupted,
        "seconds": round(time.monotonic() - started, 1),
        "faults": len(faults),
    }
    print(
        json.dumps(summary) if options.json else "\n".join(f"{k}: {v}" for k, v in summary.items())
    )
    print(*faults[:50], sep="\n", end="\n" if faults else "", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
