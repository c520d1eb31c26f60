"""Child processes that log to a file and never outlive their `with` block."""

import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

LOOPBACK = "127.0.0.1"
# Generous, because it only matters when something is broken or the machine is very busy.
PATIENCE_SECONDS = 180.0


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server((LOOPBACK, 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    return ports


def wait_until(
    condition: Callable[[], object], what: str, seconds: float = PATIENCE_SECONDS, every: float = 0.1
) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:.0f} s for {what}")
        time.sleep(every)


class Crashed(Exception):
    """A process that should still be running is not."""


@dataclass
class Process:
    child: subprocess.Popen[bytes]
    log: Path

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def check_alive(self) -> None:
        if self.child.poll() is not None:
            raise Crashed(f"{self.log.stem} exited with {self.child.returncode}:\n{self.output()[-1500:]}")

    def wait_until(self, condition: Callable[[], object], what: str, seconds: float = PATIENCE_SECONDS) -> None:
        """Like `wait_until`, but fails at once, with the log, if the process dies."""

        def holds() -> object:
            self.check_alive()
            return condition()

        wait_until(holds, what, seconds)


@contextmanager
def running(program: Path, arguments: Sequence[str], folder: Path, log_name: str = "") -> Iterator[Process]:
    log = folder / f"{log_name or program.name}.log"
    # A bare environment keeps the caller's kubeconfig, proxies and ETCD_* settings away from the child.
    environment = {"HOME": str(folder), "KUBECONFIG": str(folder / "admin.kubeconfig")}
    if program.name != "kube-scheduler":
        # Memory is plentiful and CPU is not. The scheduler is left as it comes, since the benchmark times it.
        environment["GOGC"] = "400"
    # Where it exists, setpriv ends the child even if we are killed outright.
    setpriv = shutil.which("setpriv")
    command = [setpriv, "--pdeathsig=KILL", str(program)] if setpriv else [str(program)]
    with log.open("wb") as sink:
        child = subprocess.Popen(
            [*command, *arguments], stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, cwd=folder, env=environment
        )
    try:
        yield Process(child, log)
    finally:
        # Nothing here is worth flushing, and a graceful API server waits a minute for its watchers.
        child.kill()
        child.wait()
