#!/usr/bin/python3
"""Measures grading through the broker, all on this machine and over loopback.

1. The throughput of one remote slot with a warm cache against one local slot, on the shipped
   problems, in interleaved rounds. Each submission is a file that neither has seen.
2. The most jobs a second that the daemon can dispatch, serve the submission of, and store, to a
   stand-in worker that answers at once with a real result.
"""

import argparse
import contextlib
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("JUDGED_BUILD", ROOT / "build")).resolve() / "bin"
sys.path.append(str(ROOT / "tests/e2e"))
import broker as nats  # noqa: E402

# The quickest solutions, beside which the broker's share is largest.
SOLUTIONS = {"13913": "halving.c", "TwoLadders": "last_coin.c"}
PROBLEMS = list(SOLUTIONS)
# What a record has and a result has not.
RECORD_KEYS = "format id problem user owner file sha256 received finished worker".split()
serials = itertools.count()


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + nats.PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("the judge has stalled")
        time.sleep(0.005)


@contextlib.contextmanager
def running(program: str, folder: Path, **settings: Any) -> Iterator[int]:
    config, log = folder / f"{program}.yaml", folder / f"{program}.log"
    config.write_text(json.dumps(settings))
    with log.open("wb") as out:
        process = subprocess.Popen([BIN / program, "--config", config], stdout=out, stderr=out)
    try:
        wait_until(lambda: f"{program}: ready" in log.read_text() or process.poll() is not None)
        if process.poll() is not None:
            raise SystemExit(log.read_text())
        yield process.pid
    finally:
        process.terminate()
        process.wait()


class Judge:
    def __init__(self, folder: Path, stack: contextlib.ExitStack, **settings: Any) -> None:
        self.folder = folder
        shutil.copytree(ROOT / "problems", folder / "problems")
        folders = {f"{name}_dir": name for name in ("queue", "problems", "state", "log")}
        self.pid = stack.enter_context(running("judged", folder, **folders, **settings))
        self.seen = 0

    def stage(self, program: bytes, count: int) -> list[Path]:
        files = [self.folder / f"s{next(serials)}" for _ in range(count)]
        for file in files:
            file.write_bytes(program + file.name.encode())
        return files

    def drop(self, problem: str, files: list[Path]) -> None:
        for file in files:
            file.rename(self.folder / "queue" / problem / file.name)

    def collect(self, count: int) -> list[bytes]:
        """Waits for the next records."""
        path = self.folder / "log/verdicts.jsonl"
        wait_until(path.exists)
        chunks: list[bytes] = []
        lines = 0
        with path.open("rb") as log:
            log.seek(self.seen)

            def enough() -> bool:
                nonlocal lines
                chunks.append(log.read())
                lines += chunks[-1].count(b"\n")
                return lines >= count

            wait_until(enough)
            self.seen = log.tell()
        return b"".join(chunks).splitlines()

    def grade(self, problem: str, program: bytes, count: int) -> tuple[float, Any]:
        """Returns the jobs a second, and the last record."""
        files = self.stage(program, count)
        started = time.perf_counter()
        self.drop(problem, files)
        lines = self.collect(count)
        rate = count / (time.perf_counter() - started)
        records = [json.loads(line) for line in lines]
        if any(record["verdict"] != "AC" for record in records):
            raise SystemExit(f"a right solution of {problem} was not accepted")
        return rate, records[-1]

    def waiting(self) -> int:
        return int(json.loads((self.folder / "state/status.json").read_text())["waiting"])

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def build_solution(problem: str, folder: Path) -> bytes:
    source = ROOT / "problems" / problem / "solutions/accepted" / SOLUTIONS[problem]
    subprocess.run(["gcc", "-O2", "-w", "-o", folder / "a.out", source], check=True)
    return (folder / "a.out").read_bytes()


def answer_at_once(client: nats.Client, status: dict[str, Any], result: bytes, count: int) -> None:
    """Says what a worker says about each job, without waiting between jobs."""
    pull = nats.join(client, status)
    client.publish(pull, json.dumps({"batch": count}).encode(), f"{client.inbox}.pull")
    acks: dict[str, str] = {}
    while count:
        message = client.receive()
        step, _, ticket = message.subject.removeprefix(f"{client.inbox}.").partition(".")
        if message.reply:
            ticket = message.fields["ticket"]
            acks[ticket] = message.reply
            progress = {"ticket": ticket, "stage": "preparing", "done": 0, "total": 0}
            client.publish("judged.progress", nats.encode(progress))
            fetch = {"ticket": ticket, "part": "submission", "offset": 0, "max": 1 << 19}
            client.publish("judged.fetch", nats.encode(fetch), f"{client.inbox}.file.{ticket}")
        elif step == "file":
            reply = f"{client.inbox}.receipt.{ticket}"
            client.publish("judged.result", nats.result_message(ticket, result), reply)
        else:
            client.publish(acks.pop(ticket), b"+ACK")
            count -= 1
    client.publish("judged.status", nats.encode(status | {"leaving": True}))
    client.flush()


def spread(values: list[float], digits: int = 1) -> str:
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def start_broker(folder: Path, stack: contextlib.ExitStack) -> nats.Broker:
    broker = nats.Broker(folder)
    stack.callback(broker.kill)
    broker.start()
    return broker


def compare_throughput(folder: Path, options: argparse.Namespace) -> tuple[float, Any]:
    """Returns a remote slot's jobs a second on the first problem, and one of its records."""
    print("| Problem | Local jobs/s | Remote jobs/s | Remote against local, % |\n|---|---|---|---|")
    found = []
    with contextlib.ExitStack() as stack:
        broker = {"url": start_broker(folder / "broker", stack).url}
        local = Judge(folder / "local", stack, workers=1)
        remote = Judge(folder / "remote", stack, workers=0, broker=broker)
        stack.enter_context(
            running("judge-worker", folder, state_dir="w", workers=1, broker=broker)
        )
        for problem in PROBLEMS:
            program = build_solution(problem, folder)
            local.grade(problem, program, 2)
            _, record = remote.grade(problem, program, 2)
            rounds = [
                [judge.grade(problem, program, options.jobs)[0] for judge in (local, remote)]
                for _ in range(options.rounds)
            ]
            here, there = [pair[0] for pair in rounds], [pair[1] for pair in rounds]
            shares = [100 * pair[1] / pair[0] for pair in rounds]
            print(f"| {problem} | {spread(here)} | {spread(there)} | {spread(shares)} |")
            found.append((statistics.median(there), record))
    return found[0]


def measure_dispatch(folder: Path, options: argparse.Namespace, record: Any) -> float:
    result = json.dumps({k: v for k, v in record.items() if k not in RECORD_KEYS}).encode()
    program, count = build_solution(PROBLEMS[0], folder), options.flood
    rates: list[float] = []
    cpu_ms: list[float] = []
    with contextlib.ExitStack() as stack:
        broker = start_broker(folder / "flooded-broker", stack)
        judge = Judge(
            folder / "flooded", stack, workers=0, broker={"url": broker.url, "lease": "5m"}
        )
        wait_until(lambda: "connected to" in (judge.folder / "judged.log").read_text())
        client = stack.enter_context(contextlib.closing(nats.Client(broker.host, broker.port)))
        for _ in range(options.rounds):
            wait_until(lambda: judge.waiting() == 0)
            judge.drop(PROBLEMS[0], judge.stage(program, count))
            wait_until(lambda: judge.waiting() == count)
            started, cpu = time.perf_counter(), judge.cpu_seconds()
            answer_at_once(client, nats.status_fields("stand-in", slots=64), result, count)
            lines = judge.collect(count)
            rates.append(count / (time.perf_counter() - started))
            cpu_ms.append(1000 * (judge.cpu_seconds() - cpu) / count)
            if any(json.loads(line)["verdict"] != "AC" for line in lines):
                raise SystemExit("the daemon did not store the stand-in's results")
    print(f"\nDispatched and stored, with {len(record['tests'])} tests a record:")
    print(f"  {spread(rates, 0)} jobs/s, at {spread(cpu_ms, 2)} ms of the daemon's CPU time each")
    return statistics.median(rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--jobs", type=int, default=40, help="per round of the comparison")
    parser.add_argument("--flood", type=int, default=2000, help="per round of dispatching")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        print("Medians, with the least and the most.\n")
        slot_rate, record = compare_throughput(Path(name), options)
        most = measure_dispatch(Path(name), options, record)
    print(f"Estimate: that feeds {most / slot_rate:.0f} cores with right C binaries for", end=" ")
    print(f"{PROBLEMS[0]}, or {most:.0f} with jobs of one second.")


if __name__ == "__main__":
    main()
