"""etcd and kube-apiserver on free loopback ports, in a folder that goes away with them."""

import json
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from testbed.api import Api, ApiError
from testbed.processes import LOOPBACK, Process, free_ports, running
from testbed.releases import Release, Unavailable

ADMIN = "admin"
VISITOR = "visitor"  # may do nothing until a test binds a role to it
QUIET = "components"  # the operations' scheduler and controllers, which may write all but Events


@dataclass
class ControlPlane:
    release: Release
    folder: Path
    api: Api
    tokens: dict[str, str]
    etcd_port: int

    @property
    def certificate(self) -> Path:
        return self.folder / "tls.crt"

    @property
    def key(self) -> Path:
        return self.folder / "tls.key"

    def kubeconfig(self, user: str = ADMIN, port: int | None = None) -> Path:
        """Writes a kubeconfig for the API server, or for something on another port that stands in for it."""
        server = {
            "server": f"https://{LOOPBACK}:{port or self.api.port}",
            "certificate-authority": str(self.certificate),
        }
        content = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "testbed",
            "clusters": [{"name": "testbed", "cluster": server}],
            "users": [{"name": user, "user": {"token": self.tokens[user]}}],
            "contexts": [{"name": "testbed", "context": {"cluster": "testbed", "user": user}}],
        }
        path = self.folder / (f"{user}-{port}.kubeconfig" if port else f"{user}.kubeconfig")
        path.write_text(json.dumps(content))
        return path

    def run(self, program: str, arguments: Sequence[str], log_name: str = "") -> AbstractContextManager[Process]:
        return running(self.release.program(program), arguments, self.folder, log_name)


@contextmanager
def control_plane(release: Release, *, service_accounts: bool = False) -> Iterator[ControlPlane]:
    """With `service_accounts`, a pod is refused unless its account exists, and nothing creates the default one."""
    release.install()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="podplan-testbed-")))
        etcd_port, peer_port, api_port = free_ports(3)
        tokens = _write_tokens(folder)
        _write_certificate(folder)
        api = stack.enter_context(closing(Api(api_port, folder / "tls.crt", tokens[ADMIN])))
        plane = ControlPlane(release, folder, api, tokens, etcd_port)
        plane.kubeconfig()
        stack.enter_context(plane.run("etcd", _etcd_arguments(etcd_port, peer_port)))
        server = stack.enter_context(plane.run("kube-apiserver", _api_server_arguments(plane, service_accounts)))
        server.wait_until(lambda: _is_ready(api), "the API server")
        yield plane


def _write_tokens(folder: Path) -> dict[str, str]:
    tokens = {user: secrets.token_hex(16) for user in (ADMIN, VISITOR, QUIET)}
    rows = [
        f"{tokens[ADMIN]},{ADMIN},1,system:masters",
        f"{tokens[VISITOR]},{VISITOR},2,visitors",
        f"{tokens[QUIET]},{QUIET},3",
    ]
    (folder / "tokens.csv").write_text("\n".join(rows) + "\n")
    return tokens


def _write_certificate(folder: Path) -> None:
    openssl = shutil.which("openssl")
    if openssl is None:
        raise Unavailable("openssl is not on PATH")
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "7", "-keyout", "tls.key", "-out", "tls.crt"]
    names = ["-subj", "/CN=testbed", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    subprocess.run([openssl, *request, *names], cwd=folder, check=True, capture_output=True)


def _etcd_arguments(port: int, peer_port: int) -> list[str]:
    client, peer = f"http://{LOOPBACK}:{port}", f"http://{LOOPBACK}:{peer_port}"
    return [
        "--data-dir=etcd",
        "--unsafe-no-fsync",
        f"--listen-client-urls={client}",
        f"--advertise-client-urls={client}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    ]


def _api_server_arguments(plane: ControlPlane, service_accounts: bool) -> list[str]:
    # Each of these leaves something behind that only a controller or a kubelet would clear.
    disabled = [
        "TaintNodesByCondition",
        "StorageObjectInUseProtection",
        *([] if service_accounts else ["ServiceAccount"]),
    ]
    return [
        f"--etcd-servers=http://{LOOPBACK}:{plane.etcd_port}",
        f"--bind-address={LOOPBACK}",
        f"--advertise-address={LOOPBACK}",
        f"--secure-port={plane.api.port}",
        f"--tls-cert-file={plane.certificate}",
        f"--tls-private-key-file={plane.key}",
        f"--cert-dir={plane.folder}",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        # As kubeadm and the providers have it. The binary's own default refuses every privileged container.
        "--allow-privileged=true",
        f"--service-account-key-file={plane.key}",
        f"--service-account-signing-key-file={plane.key}",
        "--service-account-issuer=testbed",
        "--enable-priority-and-fairness=false",
        f"--disable-admission-plugins={','.join(disabled)}",
    ]


def _is_ready(api: Api) -> bool:
    try:
        api.send("GET", "/readyz")
        api.send("GET", "/api/v1/namespaces/default")
        api.send("GET", "/api/v1/namespaces/kube-node-lease")
    except (OSError, ApiError):
        return False
    return True
