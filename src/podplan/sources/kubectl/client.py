"""Sends GET requests to the API server through kubectl."""

import re
import shutil
from dataclasses import dataclass

from podplan.objects.errors import InputError
from podplan.sources.kubectl import process

_SERVER_ERROR = re.compile(r"^Error from server(?: \((\w+)\))?: (.*)", re.MULTILINE | re.DOTALL)
_LOG_LINE = re.compile(r"[IWEF]\d{4} \d\d:")


@dataclass(frozen=True)
class Connection:
    """kubectl's options of the same names. None leaves the choice to kubectl."""

    kubeconfig: str | None = None
    context: str | None = None
    as_user: str | None = None
    request_timeout: str | None = None


class ServerError(Exception):
    """The server answered, and said no."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def get(connection: Connection, path: str) -> bytes:
    finished = process.run([*command(connection), "get", "--raw", path])
    if finished.ok:
        return finished.output
    if answer := _SERVER_ERROR.search(finished.complaint):
        raise ServerError(answer[1] or "", " ".join(answer[2].split()))
    lines = [line for line in finished.complaint.splitlines() if not _LOG_LINE.match(line)]
    said = " ".join(lines).removeprefix("error: ") or finished.complaint or "kubectl failed without a word"
    raise InputError(f"cannot read the cluster: {said} (check --context, or give a dump with --from)")


def command(connection: Connection) -> list[str]:
    program = shutil.which("kubectl")
    if program is None:
        raise InputError("kubectl is not on the PATH; install it, give a dump with --from, or describe --nodes")
    options = {
        "kubeconfig": connection.kubeconfig,
        "context": connection.context,
        "as": connection.as_user,
        "request-timeout": connection.request_timeout,
    }
    return [program, *(f"--{name}={value}" for name, value in options.items() if value)]
