#!/usr/bin/python3
"""Measures what open pages cost grading, and how quick pages are with many verdicts stored.

The pages are simulated: each makes the requests that a real one does, at the same pace, on a
connection of its own. They run on this machine, so their own CPU time counts against the result.
"""

import argparse
import http.client
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REFRESH_SECONDS = 2.0
MAX_SLOWDOWN = 1.05
USERS = 100
TESTS = 100
TIMED_PATHS = (
    "/api/status?",
    "/api/submissions?brief=1",
    "/api/submissions?brief=1&user=user7&problem=p7",
    "/api/submissions?brief=1&user=early&verdict=TLE",
    "/api/submissions?brief=1&before=500",
    "/api/submissions/500/history?",
    "/api/standings?",
    "/metrics?",
)


class Judge:
    """A folder with a config, one problem and a state that holds `verdicts` records."""

    def __init__(self, build: Path, folder: Path, verdicts: int) -> None:
        self.build, self.folder = build, folder
        problem = folder / "problems/sum"
        problem.mkdir(parents=True)
        tests = [{"input": f"{n} 1", "answer": str(n + 1)} for n in range(TESTS)]
        (problem / "problem.yaml").write_text(json.dumps({"checker": "tokens", "tests": tests}))
        folders = {f"{name}_dir": name for name in ("queue", "problems", "state", "log")}
        (folder / "config.yaml").write_text(json.dumps(folders))
        fill = build / "tests/bin/fill-state"
        subprocess.run([fill, "state", "log", str(verdicts)], cwd=folder, check=True)

    @contextmanager
    def running(self, program: str, *arguments: str) -> Iterator[tuple[int, str]]:
        """Gives the process ID, and what the program said once it was ready."""
        output = self.folder / f"{program}.out"
        command = [str(self.build / "bin" / program), "--config", "config.yaml", *arguments]
        with output.open("w") as errors:
            process = subprocess.Popen(
                command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=errors
            )
        try:
            while ": ready" not in output.read_text():
                if process.poll() is not None:
                    sys.exit(output.read_text())
                time.sleep(0.05)
            yield process.pid, output.read_text()
        finally:
            process.terminate()
            process.wait()

    @contextmanager
    def serving(self) -> Iterator[tuple[int, int]]:
        """Gives judge-web's process ID and port."""
        with self.running("judge-web", "--listen", ":0") as (pid, said):
            yield pid, int(re.findall(r":(\d+)/", said)[0])

    def grade(self, binary: bytes, count: int) -> float:
        """The seconds from the first of `count` drops to the last verdict."""
        with (self.folder / "log/verdicts.log").open("rb") as log:
            log.seek(0, os.SEEK_END)
            start = time.monotonic()
            for number in range(count):
                folder = self.folder / f"queue/sum/user{number % USERS}"
                folder.mkdir(exist_ok=True)
                (folder / ".part").write_bytes(binary)
                (folder / ".part").rename(folder / f"{number}.out")
            lines = b""
            while lines.count(b"\n") < count:
                time.sleep(0.01)
                lines += log.read()
            seconds = time.monotonic() - start
        if lines.count(b" AC ") != count:
            sys.exit(f"not every submission was accepted:\n{lines.decode()}")
        return seconds


class Page:
    """Speaks HTTP by hand, because http.client would use more CPU time than the server."""

    def __init__(self, port: int, number: int) -> None:
        own = f"user=user{number % USERS}"
        views = (
            ["queue", "submissions?brief=1"],
            [f"queue?{own}", f"submissions?{own}&brief=1"],
            [f"submissions/{number + 1}/history"],
            ["standings?offset=0&limit=100"],
            ["queue", "submissions?brief=1"],
        )
        self.tags = dict.fromkeys(["status", *views[number % len(views)]], b"")
        self.connection = socket.create_connection(("127.0.0.1", port))

    def refresh(self) -> None:
        for path, tag in self.tags.items():
            condition = b"If-None-Match: %s\r\n" % tag if tag else b""
            request = b"GET /api/%s HTTP/1.1\r\nHost: judge\r\n%s\r\n" % (path.encode(), condition)
            self.connection.sendall(request)
            head, _, body = self.connection.recv(1 << 16).partition(b"\r\n\r\n")
            if head.startswith(b"HTTP/1.1 304"):
                continue
            if not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(f"{path}: {head!r}")
            self.tags[path] = re.findall(rb"ETag: (\S+)", head)[0]
            missing = int(re.findall(rb"Content-Length: (\d+)", head)[0]) - len(body)
            if missing:
                self.connection.recv(missing, socket.MSG_WAITALL)


@contextmanager
def open_pages(port: int, count: int) -> Iterator[None]:
    pages = [Page(port, number) for number in range(count)]
    for page in pages:
        page.refresh()
    done = threading.Event()

    def keep_refreshing() -> None:
        start, turn = time.monotonic(), 0
        while not done.wait(start + turn * REFRESH_SECONDS / count - time.monotonic()):
            pages[turn % count].refresh()
            turn += 1

    thread = threading.Thread(target=keep_refreshing)
    thread.start()
    try:
        yield
        if not thread.is_alive():
            sys.exit("the pages stopped refreshing")
    finally:
        done.set()
        thread.join()
        for page in pages:
            page.connection.close()


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def spread(values: list[float], unit: str) -> str:
    return f"{statistics.median(values):.3f}{unit} ({min(values):.3f} to {max(values):.3f})"


def measure_slowdown(judge: Judge, pages: int, submissions: int, rounds: int) -> bool:
    program = judge.folder / "a.out"
    source = ROOT / "tests/bench/programs/sum.c"
    subprocess.run(["gcc", "-O2", "-static", "-w", "-o", program, source], check=True)
    ratios, shares = [], []
    with judge.running("judged"), judge.serving() as (pid, port):
        judge.grade(program.read_bytes(), 10)
        for turn in range(rounds):
            seconds = {}
            for watched in (False, True) if turn % 2 else (True, False):
                with open_pages(port, pages) if watched else nullcontext():
                    before = cpu_seconds(pid)
                    seconds[watched] = judge.grade(program.read_bytes(), submissions)
                    if watched:
                        shares.append(100 * (cpu_seconds(pid) - before) / seconds[watched])
            ratios.append(seconds[True] / seconds[False])
    print(f"\nGrading {submissions} submissions of {TESTS} tests on every core, {rounds} rounds")
    print(f"  time with {pages} open pages against none: {spread(ratios, 'x')}")
    print(f"  judge-web's use of one core meanwhile: {spread(shares, '%')}")
    return statistics.median(ratios) <= MAX_SLOWDOWN


def answer_times(judge: Judge) -> dict[str, float]:
    """The median milliseconds for each path. Further ampersands keep the reply cache out of it."""
    times: dict[str, list[float]] = {path: [] for path in TIMED_PATHS}
    with (
        judge.serving() as (_, port),
        closing(http.client.HTTPConnection("127.0.0.1", port)) as connection,
    ):
        for repeat in range(21):
            for path in TIMED_PATHS:
                start = time.monotonic()
                connection.request("GET", path + "&" * repeat)
                response = connection.getresponse()
                body = response.read()
                times[path].append(1000 * (time.monotonic() - start))
                if response.status != 200:
                    sys.exit(f"{path}: {body!r}")
    return {path: statistics.median(values) for path, values in times.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="with JUDGED_TESTS=ON")
    parser.add_argument("--verdicts", type=int, default=1_000_000)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--submissions", type=int, default=300, help="in each run")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="judged-bench-") as name:
        sizes = {"few": 1000, "many": options.verdicts}
        few, many = (Judge(options.build.resolve(), Path(name, k), n) for k, n in sizes.items())
        print(f"{'Milliseconds, with verdicts stored':<52}{1000:>10,}{options.verdicts:>12,}")
        quick, slow = answer_times(few), answer_times(many)
        for path in TIMED_PATHS:
            print(f"  {path.rstrip('?'):<50}{quick[path]:>10.2f}{slow[path]:>12.2f}", flush=True)
        met = measure_slowdown(many, options.pages, options.submissions, options.rounds)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
