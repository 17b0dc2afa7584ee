"""The cluster soak's private network, and the three broker nodes on it."""

import ctypes
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from broker import NATS_SERVER, PATIENCE, Client  # noqa: E402

CLONE_NEWNET = 0x40000000
HUB = "10.0.0.1"


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"gave up waiting for {what}")
        time.sleep(0.05)


def leave_the_machines_network() -> None:
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET) != 0:
        raise SystemExit(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")


def ip(arguments: str, prefix: list[str] | None = None) -> None:
    subprocess.run([*(prefix or []), "ip", *arguments.split()], check=True)


class Network:
    """Moves this process into a namespace with a bridge, and plugs in one namespace per host."""

    def __init__(self, hosts: list[str]) -> None:
        leave_the_machines_network()
        ip("link set lo up")
        ip("link add hub up type bridge")
        ip(f"address add {HUB}/24 dev hub")
        self.holders: dict[str, subprocess.Popen[bytes]] = {}
        for number, host in enumerate(hosts, 2):
            # cat holds the namespace, and ends with us.
            holder = subprocess.Popen(
                ["cat"], stdin=subprocess.PIPE, preexec_fn=leave_the_machines_network
            )
            self.holders[host] = holder
            ip(f"link add {host} up master hub type veth peer name eth0 netns {holder.pid}")
            ip(f"address add 10.0.0.{number}/24 dev eth0", self.enter(host))
            ip("link set eth0 up", self.enter(host))

    def enter(self, host: str) -> list[str]:
        """What to put before a command to run it on this host."""
        return ["nsenter", "--net", "--target", str(self.holders[host].pid)]

    def cut(self, host: str) -> None:
        """Packets vanish, and neither side is told."""
        ip(f"link set {host} nomaster")

    def mend(self, host: str) -> None:
        ip(f"link set {host} master hub")

    def close(self) -> None:
        for holder in self.holders.values():
            holder.communicate()


class Nodes:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ports = {f"node{i}": 4221 + i for i in (1, 2, 3)}
        self.names = list(self.ports)
        self.urls = [f"nats://{HUB}:{port}" for port in self.ports.values()]
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        for name in self.names:
            self.start(name)

    def start(self, name: str) -> None:
        assert NATS_SERVER, "nats-server is not installed"
        routes = {node: f"nats://{HUB}:{port + 2000}" for node, port in self.ports.items()}
        command = [NATS_SERVER, "--name", name, "--addr", HUB, "--port", str(self.ports[name])]
        command += ["--jetstream", "--store_dir", str(self.folder / name)]
        command += ["--cluster_name", "soak", "--cluster", routes.pop(name)]
        command += ["--routes", ",".join(routes.values())]
        with open(self.folder / f"{name}.log", "ab") as log:
            self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log)

    def kill(self, name: str) -> None:
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def replication(self) -> Any:
        """What a living node says of the stream's leader and replicas; {} if it does not know."""
        try:
            client = Client(HUB, self.ports[next(iter(self.processes))], timeout=2)
            try:
                info = json.loads(client.request("$JS.API.STREAM.INFO.judged").data)
            finally:
                client.close()
        except OSError:
            return {}
        return info.get("cluster", {})

    def leader(self) -> str:
        found: list[str] = []

        def known() -> bool:
            found.append(self.replication().get("leader", ""))
            return bool(found[-1])

        wait_until(known, "the stream to have a leader")
        return found[-1]

    def wait_replicated(self) -> None:
        def current() -> bool:
            replicas = self.replication().get("replicas", [])
            return len([node for node in replicas if node["current"]]) == 2

        wait_until(current, "every node to have the stream")

    def close(self) -> None:
        for name in list(self.processes):
            self.kill(name)
