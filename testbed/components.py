"""Starts kube-scheduler and kube-controller-manager with the flags that each release needs."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from testbed.api import Json
from testbed.control_plane import ADMIN, ControlPlane
from testbed.processes import LOOPBACK, Process, free_ports
from testbed.releases import Release

CONTROLLERS = (
    "daemonset",
    "deployment",
    "disruption",
    "job",
    "nodelifecycle",
    "persistentvolume-binder",
    "replicaset",
    "replicationcontroller",
    "resourcequota",
    "statefulset",
)


def default_configuration(release: Release) -> Json:
    """The API version whose defaults equal those of a scheduler started without a file."""
    if release.minor >= 25:
        version = "v1"
    elif release.minor >= 23:
        version = "v1beta3"
    else:
        version = "v1beta2" if release.minor == 22 else "v1beta1"
    return {"apiVersion": f"kubescheduler.config.k8s.io/{version}", "kind": "KubeSchedulerConfiguration"}


@contextmanager
def scheduler(
    plane: ControlPlane,
    config: Json | None = None,
    settings: Json | None = None,
    flags: Sequence[str] = (),
    user: str = ADMIN,
) -> Iterator[Process]:
    """`config` is a KubeSchedulerConfiguration or a Policy; `settings` are further top-level fields."""
    arguments = ["--config=scheduler.json", f"--bind-address={LOOPBACK}", "--secure-port=0", *flags]
    content = default_configuration(plane.release)
    if config and config["kind"] == "Policy":
        (plane.folder / "policy.json").write_text(json.dumps(config))
        arguments.append("--policy-config-file=policy.json")
        content["apiVersion"] = "kubescheduler.config.k8s.io/v1beta1"
    elif config:
        content = dict(config)
    content |= {"leaderElection": {"leaderElect": False}, **(settings or {})}
    connection = {"kubeconfig": str(plane.kubeconfig(user)), "qps": 5000, "burst": 5000}
    content["clientConnection"] = connection | content.get("clientConnection", {})
    if plane.release.minor < 23:
        address = f"{LOOPBACK}:{free_ports(1)[0]}"
        content |= {"healthzBindAddress": address, "metricsBindAddress": address}
    (plane.folder / "scheduler.json").write_text(json.dumps(content))
    with plane.run("kube-scheduler", arguments) as process:
        yield process


@contextmanager
def controller_manager(plane: ControlPlane, flags: Sequence[str] = (), user: str = ADMIN) -> Iterator[Process]:
    controllers = [*CONTROLLERS, "taint-eviction-controller"] if plane.release.minor >= 29 else CONTROLLERS
    arguments = [
        f"--kubeconfig={plane.kubeconfig(user)}",
        f"--controllers={','.join(controllers)}",
        "--leader-elect=false",
        "--kube-api-qps=1000",
        "--kube-api-burst=1000",
        f"--bind-address={LOOPBACK}",
        "--secure-port=0",
        f"--flex-volume-plugin-dir={plane.folder / 'flex'}",
        *flags,
    ]
    if plane.release.minor < 24:
        arguments.append("--port=0")
    with plane.run("kube-controller-manager", arguments) as process:
        yield process
