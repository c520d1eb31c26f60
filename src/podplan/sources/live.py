"""Reads a live cluster, with GET requests alone."""

import os
import shutil
import time
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

from msgspec import DecodeError
from msgspec.json import decode

from podplan.objects.admission_policies import ParamKind, ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding
from podplan.objects.errors import InputError
from podplan.objects.inventory import Inventory
from podplan.objects.kinds import KINDS, Kind
from podplan.objects.phrases import listed
from podplan.objects.scale import scale_path_in
from podplan.objects.values import dig
from podplan.sources.bulk.items import ItemReader
from podplan.sources.bulk.json_list import RawList
from podplan.sources.collecting import addons, recognition
from podplan.sources.collecting.collector import Collector
from podplan.sources.collecting.custom_owners import Wanted, custom_kinds_used
from podplan.sources.documents import Document
from podplan.sources.files import collection_paused
from podplan.sources.kubectl import client, discovery, process
from podplan.sources.kubectl.client import Connection, ServerError
from podplan.sources.syntax.origins import LiveOrigin

__all__ = ["Connection", "current_namespace", "names_a_cluster", "read_live"]

T = TypeVar("T")
Progress = Callable[[str], None]

# Without the proxy, each page starts kubectl and its login plugin afresh, so pages are large.
PAGE_SIZE = 2000
_ATTEMPTS = 4
_PARALLEL_REQUESTS = 4
_EXPIRED = ("Expired", "Gone")


class _Resource(NamedTuple):
    kind: str
    plural: str
    # The first that the server has is listed.
    api_versions: Sequence[str]


@dataclass
class _Listing:
    collector: Collector = field(default_factory=Collector)
    refusal: str | None = None


def current_namespace(connection: Connection) -> str:
    """Return the namespace of the kubeconfig's context. The server is not asked."""
    return str(dig(_current_context(connection), "context", "namespace") or "default")


def names_a_cluster(connection: Connection) -> bool:
    """Tell whether kubectl would know which cluster to ask: by its context, or by running in a pod."""
    return bool(shutil.which("kubectl") and (os.environ.get("KUBERNETES_SERVICE_HOST") or _current_context(connection)))


def _current_context(connection: Connection) -> Any:
    finished = process.run([*client.command(connection), "config", "view", "--minify", "-o", "json"])
    contexts = _decoded(finished.output, dict[str, Any], "kubectl config view").get("contexts") if finished.ok else None
    return contexts[0] if contexts else None


def read_live(connection: Connection, progress: Progress) -> Inventory:
    progress("Connecting to the cluster")
    with client.kept_open(connection) as kept_open:
        return _read(kept_open, progress)


def _read(connection: Connection, progress: Progress) -> Inventory:
    # Alone and first, so that a login prompt or a dead connection shows only once.
    inventory = Inventory(server_version=_server_version(connection), read_at=float(int(time.time())))
    config_maps = {("kube-system", name) for name in addons.AUTOSCALER_CONFIG_MAPS}
    with collection_paused(), ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
        discovered = pool.submit(discovery.served_groups, connection)

        def list_kind(kind: Kind) -> _Listing:
            groups = discovered.result() if kind.type.group else None
            versions = [each for each in kind.api_versions if groups is None or each in groups.get(kind.type.group, ())]
            return _list(connection, _Resource(kind.type.__name__, kind.plural, versions), progress)

        kinds = [kind for kind in KINDS.values() if kind.name != "ConfigMap"]
        for kind, listing in zip(kinds, pool.map(list_kind, kinds), strict=True):
            _merge(inventory, kind.name, listing)
            config_maps |= listing.collector.config_maps_used
        _add_custom_owners(inventory, connection, discovered.result() or {}, pool, progress)
    _merge(inventory, "ConfigMap", _fetch_config_maps(connection, config_maps))
    # A policy whose parameter is refused stays an unknown.
    inventory.configuration |= _fetch_config_maps(connection, _parameters(inventory)).collector.inventory.configuration
    if "Node" in inventory.listed and not inventory.objects and inventory.server_version is None:
        raise InputError("cannot read the cluster: the server does not answer like Kubernetes; check --context")
    return inventory


def _server_version(connection: Connection) -> str | None:
    try:
        return recognition.server_version(_decoded(client.get(connection, "/version"), dict[str, Any], "/version"))
    except ServerError as error:
        if error.reason in ("Forbidden", "NotFound"):
            return None
        raise InputError(f"cannot read the cluster: {error}") from None


def _merge(inventory: Inventory, kind: str, listing: _Listing) -> None:
    part = listing.collector.inventory
    inventory.objects.update(part.objects)
    inventory.arguments.update(part.arguments)
    if listing.refusal is None:
        inventory.listed.add(kind)
        return
    inventory.refused[kind] = listing.refusal
    if kind == "CronJob":
        inventory.notes.append("CronJobs could not be listed, so a descheduler that runs as one may go unseen.")


def _add_custom_owners(
    inventory: Inventory, connection: Connection, groups: dict[str, list[str]], pool: Executor, progress: Progress
) -> None:
    """List the custom resources that the objects read so far point at. One that is refused is done without."""
    wanted = [each for each in custom_kinds_used(inventory) if groups.get(each.group)]
    # An owner reference keeps the version that it was written with, which the server may have dropped since.
    wanted = [
        each if each.api_version in groups[each.group] else each._replace(api_version=groups[each.group][0])
        for each in wanted
    ]
    versions = sorted({each.api_version for each in wanted})
    served = dict(zip(versions, pool.map(partial(discovery.served_kinds, connection), versions), strict=True))
    found = {each: served[each.api_version][each.kind] for each in wanted if each.kind in served[each.api_version]}
    listings = pool.map(partial(_list_custom, connection, progress), found, found.values())
    refused = []
    for (each, resource), listing in zip(found.items(), listings, strict=True):
        inventory.custom |= listing.collector.inventory.custom
        inventory.scale_paths |= listing.collector.inventory.scale_paths
        if listing.refusal is not None:
            refused.append(f"{resource.plural}.{each.group}")
    if refused:
        inventory.notes.append(
            f"{listed(refused)} could not be listed, so budgets' own status stands in for their scale."
        )


def _list_custom(connection: Connection, progress: Progress, wanted: Wanted, served: discovery.Served) -> _Listing:
    """List one kind, with what is known of its scale. Definitions are large, so one is fetched only if it is needed."""
    listing = _list(connection, _Resource(wanted.kind, served.plural, [wanted.api_version]), progress)
    scale_paths = listing.collector.inventory.scale_paths
    if not served.has_scale:
        scale_paths[f"{wanted.kind}.{wanted.group}"] = ""
    elif wanted.owns_pods and listing.refusal is None:
        path = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{quote(f'{served.plural}.{wanted.group}')}"
        with suppress(ServerError):
            scale_paths |= scale_path_in(_decoded(client.get(connection, path), dict[str, Any], path))
    return listing


def _list(connection: Connection, resource: _Resource, progress: Progress) -> _Listing:
    for api_version in resource.api_versions:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                return _Listing(_read_pages(connection, resource, api_version, progress))
            except ServerError as error:
                if error.reason == "NotFound":
                    break
                if error.reason not in _EXPIRED or attempt == _ATTEMPTS:
                    return _Listing(refusal=str(error))
                progress(f"The list of {resource.plural} expired; starting it again")
    # The server does not have this kind, so there are none.
    return _Listing()


def _read_pages(connection: Connection, resource: _Resource, api_version: str, progress: Progress) -> Collector:
    kind, plural = resource.kind, resource.plural
    path = f"/{'apis' if '/' in api_version else 'api'}/{api_version}/{plural}"
    collector, count, token = Collector(), 0, ""
    items = ItemReader(collector, f"{kind}List", api_version)
    while True:
        query = f"?limit={PAGE_SIZE}" + (f"&continue={quote(token, safe='')}" if token else "")
        page = _decoded(client.get(connection, path + query), RawList, path)
        # A definition may give the lists of its kind any name.
        if page.kind != f"{kind}List" and not (recognition.custom_group(api_version) and page.items is not None):
            raise InputError(f"cannot read the cluster: the answer to {path} is not a {kind}List")
        for raw in page.items or ():
            items.add_json(raw, LiveOrigin(zlib.compress(raw, 1)))
        count += len(page.items or ())
        progress(f"Read {count:,} {plural}")
        token = str(dig(page.metadata, "continue") or "")
        if not token:
            return collector


def _parameters(inventory: Inventory) -> set[tuple[str, str]]:
    """Return the namespace and name of each ConfigMap that a binding names as its policy's parameter."""
    policies = (each for each in inventory.all(ValidatingAdmissionPolicy) if each.spec.param_kind)
    configured = {each.name for each in policies if each.spec.param_kind == ParamKind("v1", "ConfigMap")}
    bindings = (each.spec for each in inventory.all(ValidatingAdmissionPolicyBinding))
    references = (each.param_ref for each in bindings if each.policy_name in configured)
    return {(each.namespace, each.name) for each in references if each and each.namespace and each.name}


def _fetch_config_maps(connection: Connection, names: set[tuple[str, str]]) -> _Listing:
    """Fetch ConfigMaps by name, because the others are many, large and none of podplan's business."""
    listing = _Listing()
    for namespace, name in sorted(names):
        path = f"/api/v1/namespaces/{quote(namespace, safe='')}/configmaps/{quote(name, safe='')}"
        try:
            answer = client.get(connection, path)
        except ServerError as error:
            if error.reason != "NotFound":
                listing.refusal = str(error)
            continue
        value = _decoded(answer, dict[str, Any], path)
        listing.collector.add_document(Document(value, LiveOrigin(zlib.compress(answer, 1))))
    return listing


def _decoded(answer: bytes, shape: type[T], request: str) -> T:
    try:
        return decode(answer, type=shape)
    except (DecodeError, UnicodeDecodeError, RecursionError):
        raise InputError(f"cannot read the cluster: the answer to {request} is not the JSON expected") from None
