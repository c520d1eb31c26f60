"""Reads a live cluster, with GET requests alone."""

import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote

from msgspec import DecodeError
from msgspec.json import decode

from podplan.objects.errors import InputError
from podplan.objects.inventory import Inventory
from podplan.objects.kinds import KINDS, Kind
from podplan.objects.values import dig
from podplan.sources.bulk.items import ItemReader
from podplan.sources.bulk.json_list import RawList
from podplan.sources.collecting import addons, recognition
from podplan.sources.collecting.collector import Collector
from podplan.sources.documents import Document
from podplan.sources.files import collection_paused
from podplan.sources.kubectl import client, process
from podplan.sources.kubectl.client import Connection, ServerError
from podplan.sources.syntax.origins import LiveOrigin

__all__ = ["Connection", "current_namespace", "read_live"]

T = TypeVar("T")
Progress = Callable[[str], None]

# Each page starts kubectl and its login plugin afresh, so pages are large.
PAGE_SIZE = 2000
_ATTEMPTS = 4
_PARALLEL_REQUESTS = 4
_EXPIRED = ("Expired", "Gone")


@dataclass
class _Listing:
    collector: Collector = field(default_factory=Collector)
    refusal: str | None = None


def current_namespace(connection: Connection) -> str:
    """Return the namespace of the kubeconfig's context. The server is not asked."""
    finished = process.run([*client.command(connection), "config", "view", "--minify", "-o", "json"])
    contexts = _decoded(finished.output, dict[str, Any], "kubectl config view").get("contexts") if finished.ok else None
    return str((contexts and dig(contexts[0], "context", "namespace")) or "default")


def read_live(connection: Connection, progress: Progress) -> Inventory:
    from concurrent.futures import ThreadPoolExecutor

    progress("Connecting to the cluster")
    # Alone and first, so that a login prompt or a dead connection shows only once.
    inventory = Inventory(server_version=_server_version(connection), read_at=float(int(time.time())))
    config_maps = {("kube-system", name) for name in addons.AUTOSCALER_CONFIG_MAPS}
    resources = [kind for kind in KINDS.values() if kind.name != "ConfigMap"]
    with collection_paused(), ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
        listings = pool.map(lambda resource: _list(connection, resource, progress), resources)
        for resource, listing in zip(resources, listings, strict=True):
            _merge(inventory, resource.name, listing)
            config_maps |= listing.collector.config_maps_used
    _merge(inventory, "ConfigMap", _fetch_config_maps(connection, config_maps))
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


def _list(connection: Connection, resource: Kind, progress: Progress) -> _Listing:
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


def _read_pages(connection: Connection, resource: Kind, api_version: str, progress: Progress) -> Collector:
    kind, plural = resource.type.__name__, resource.plural
    path = f"/{'apis' if '/' in api_version else 'api'}/{api_version}/{plural}"
    collector, count, token = Collector(), 0, ""
    items = ItemReader(collector, f"{kind}List", api_version)
    while True:
        query = f"?limit={PAGE_SIZE}" + (f"&continue={quote(token, safe='')}" if token else "")
        page = _decoded(client.get(connection, path + query), RawList, path)
        if page.kind != f"{kind}List":
            raise InputError(f"cannot read the cluster: the answer to {path} is not a {kind}List")
        for raw in page.items or ():
            items.add_json(raw, LiveOrigin(zlib.compress(raw, 1)))
        count += len(page.items or ())
        progress(f"Read {count:,} {plural}")
        token = str(dig(page.metadata, "continue") or "")
        if not token:
            return collector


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
