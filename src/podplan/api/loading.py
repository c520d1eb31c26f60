"""`podplan.load`."""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from podplan.api.cluster import Cluster
from podplan.api.defaults import choose_release, newest_timestamp, scheduler_caveats
from podplan.autoscaler.installed import installed_autoscaler
from podplan.objects.errors import InputError
from podplan.objects.inventory import Inventory
from podplan.objects.kinds import COMPLETE_KINDS, KINDS
from podplan.objects.node import Node
from podplan.objects.node_groups import parse_late
from podplan.objects.origin import Origin
from podplan.objects.policies import ConfigMap
from podplan.objects.refs import parse_ref
from podplan.objects.times import parse_duration, parse_time
from podplan.simulation.addons.cluster_autoscaler.addon import CLUSTER_AUTOSCALER
from podplan.simulation.engine.start import Facts, Timing, begin
from podplan.simulation.operations.apply import applying
from podplan.sources.documents import read_documents
from podplan.sources.files import collection_paused, read_cluster, read_manifests

T = TypeVar("T")
PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
# When a cluster without any timestamp starts. It is fixed, so that the same input gives the same bytes.
_UNDATED = parse_time("2025-01-01T00:00:00Z")


def load(
    *paths: PathLike,
    manifests: Paths = (),
    kustomize: Paths = (),
    nodes: str | Sequence[str] = (),
    complete: bool = False,
    namespace: str | None = None,
    kube_version: str | None = None,
    scheduler_config: PathLike | None = None,
    node_groups: Paths = (),
    autoscaler_args: str | None = None,
    autoscaler_version: str | None = None,
    late: str | Sequence[str] = (),
    kubeconfig: PathLike | None = None,
    context: str | None = None,
    as_user: str | None = None,
    request_timeout: str | None = None,
    now: str | None = None,
    pod_startup: str | None = None,
    pod_shutdown: str | None = None,
    node_startup: str | None = None,
    progress: Callable[[str], None] | None = None,
) -> Cluster:
    """Read a cluster from files, from a description, or else through kubectl. Raises InputError.

    `paths` are the command line's `--from`, `manifests` its `-f` and `kustomize` its `-k`. The rest go by their names.
    """
    manifests, kustomize, nodes = _several(manifests), _several(kustomize), _several(nodes)
    if [*paths, *_several(manifests), *_several(node_groups)].count("-") > 1:
        raise InputError("stdin can be read only once: give `-` to only one of --from, -f and --node-groups")
    settling = tuple(option("late", parse_late, each) for each in _several(late))
    described = bool(nodes or node_groups) and not (paths or kubeconfig or context)
    given = {"pod_startup": pod_startup, "pod_shutdown": pod_shutdown, "node_startup": node_startup}
    durations = {name: option(name, parse_duration, text) for name, text in given.items() if text is not None}
    with collection_paused():
        if paths:
            inventory = read_cluster(paths)
        elif described:
            inventory = Inventory(listed=set(KINDS))
        else:
            from podplan.sources.live import Connection, current_namespace, read_live

            connection = Connection(os.fspath(kubeconfig) if kubeconfig else None, context, as_user, request_timeout)
            inventory = read_live(connection, progress or (lambda _: None))
            namespace = current_namespace(connection) if namespace is None else namespace
        if complete:
            inventory.listed |= COMPLETE_KINDS
        if nodes:
            from podplan.sources.groups.described import described_nodes

            _absorb(inventory, described_nodes(nodes, {node.name for node in inventory.all(Node)}))
        written = read_manifests(manifests, kustomize, namespace or "default") if manifests or kustomize else None
        if written:
            _absorb_caveats(inventory, written)
            _fill_gaps_in_text(inventory, written)
        recorded, written = inventory.recorded, written or inventory.recorded_manifests
        timing = Timing(
            **{name: parse_duration(text) for name in given if (text := getattr(recorded, name))} | durations
        )
        settling = settling or recorded.late
        if kube_version:
            inventory.server_version = kube_version
            inventory.assumptions = [each for each in inventory.assumptions if each.option != "--kube-version"]
        release, assumptions, unknowns = choose_release(kube_version, inventory)
        config, origin = _scheduler_config(scheduler_config) if scheduler_config else (recorded.scheduler_config, None)
        started = option("now", parse_time, now) if now else inventory.read_at or newest_timestamp(inventory)
        autoscaler = None
        if node_groups or autoscaler_args is not None or autoscaler_version or _speaks_of_an_autoscaler(inventory):
            from podplan.api.autoscaling import load_autoscaler

            autoscaler = load_autoscaler(
                _several(node_groups), inventory, release, autoscaler_args, autoscaler_version, described=described
            )
        if settling and autoscaler is None:
            raise InputError("--late is about the nodes that a group adds; give the groups with --node-groups")
        start = begin(
            Facts(
                inventory,
                release,
                started or _UNDATED,
                config,
                origin,
                timing,
                {CLUSTER_AUTOSCALER: autoscaler},
                settling,
            )
        )
    if config is None:
        scheduler_caveats(inventory, assumptions, unknowns)
    return Cluster(
        notes=list(inventory.notes),
        _start=start,
        _manifests=applying([written], release) if written else None,
        _namespace=namespace or "",
        _assumptions=assumptions + inventory.assumptions,
        _unknowns=unknowns + inventory.unknowns,
    )


def option(name: str, parse: Callable[[str], T], text: str) -> T:
    try:
        return parse(text)
    except ValueError as error:
        raise InputError(f"--{name.replace('_', '-')}: {error}") from None


def _several(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value)


def _speaks_of_an_autoscaler(inventory: Inventory) -> bool:
    has_status = any(each.name.endswith("autoscaler-status") for each in inventory.all(ConfigMap))
    return bool(has_status or inventory.recorded.autoscaler or installed_autoscaler(inventory))


def _absorb(inventory: Inventory, more: Inventory) -> None:
    inventory.add_all(more)
    _absorb_caveats(inventory, more)


def _absorb_caveats(inventory: Inventory, more: Inventory) -> None:
    inventory.assumptions += more.assumptions
    inventory.unknowns += more.unknowns
    inventory.notes += more.notes


def _fill_gaps_in_text(inventory: Inventory, manifests: Inventory) -> None:
    """Beside pasted text, a workload's manifest shows what the text cannot."""
    if inventory.partial:
        from podplan.sources.text import merge_partial

        pods = {ref for ref in inventory.partial if parse_ref(ref).is_pod}
        described = [obj for obj in manifests if any(ref.startswith(f"Pod/{obj.namespace}/{obj.name}") for ref in pods)]
        inventory.add_all(described)
        merge_partial(inventory)


def _scheduler_config(path: PathLike) -> tuple[Any, Origin | None]:
    documents = read_documents(path)
    if len(documents) != 1:
        raise InputError(
            f"{os.fspath(path)}: expected one KubeSchedulerConfiguration or Policy, found {len(documents)}"
        )
    return documents[0].value, documents[0].origin
