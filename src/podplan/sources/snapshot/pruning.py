"""Takes objects out of a snapshot so that what is left is still a cluster at rest."""

from collections import Counter

from msgspec import json
from msgspec.structs import replace

from podplan.objects import labels
from podplan.objects.refs import make_ref, parse_ref, qualify_kind
from podplan.objects.values import dig
from podplan.sources.collecting.recognition import qualified_kind_of
from podplan.sources.snapshot.format import Plain, Snapshot

_COUNTING_ANNOTATIONS = (labels.DESIRED_REPLICAS, labels.MAX_REPLICAS)


class OwnerTree:
    """Who owns whom, and what lives on which node. Objects go by their place, the items before the manifests."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._data = [*snapshot.items, *snapshot.manifests]
        self._refs: list[str] = []
        self._counted: set[int] = set()
        owners, nodes = [], []
        for at, data in enumerate(self._data):
            obj = json.decode(data)
            kind, metadata = qualified_kind_of(obj), obj["metadata"]
            self._refs.append(make_ref(kind, metadata.get("namespace", ""), metadata["name"]))
            owners.append(_owner(obj))
            node = metadata["name"] if kind == "CSINode" else dig(obj, "spec", "nodeName")
            nodes.append(make_ref("Node", "", str(node)))
            if _counts_as_replica(obj):
                self._counted.add(at)
        self._owner_refs = owners
        places = {ref: at for at, ref in enumerate(self._refs[: len(snapshot.items)])}
        self._owner = {at: places[ref] for at, ref in enumerate(owners[: len(snapshot.items)]) if ref in places}
        self._dependants: dict[int, list[int]] = {}
        for at, ref in enumerate(nodes):
            for above in {self._owner.get(at), places.get(ref)}:
                if above is not None:
                    self._dependants.setdefault(above, []).append(at)

    def nodes(self) -> list[int]:
        return [at for at, ref in enumerate(self._refs) if parse_ref(ref).is_node]

    def roots(self) -> list[int]:
        return [at for at, ref in enumerate(self._refs) if at not in self._owner and not parse_ref(ref).is_node]

    def members(self) -> list[int]:
        return list(self._owner)

    def without(self, chosen: set[int]) -> Snapshot:
        """Remove the chosen objects and all that they own or host. Their owners ask for that many fewer pods."""
        gone, waiting = set(), list(chosen)
        while waiting:
            if (at := waiting.pop()) not in gone:
                gone.add(at)
                waiting += self._dependants.get(at, ())
        lost = Counter(owner for pod in gone & self._counted for owner in self._owners_of(pod))
        lost_by_ref = Counter(self._owner_refs[pod] for pod in gone & self._counted)
        left = {at: _shrunk(data, lost[at]) for at, data in enumerate(self._data) if at not in gone}
        first_manifest, header = len(self._snapshot.items), self._snapshot.header
        dropped = {self._refs[at] for at in gone if at < first_manifest}
        header = replace(
            header,
            partial=tuple(ref for ref in header.partial if ref not in dropped),
            scales={ref: max(0, count - lost_by_ref[ref]) for ref, count in header.scales.items()},
            arguments={ref: words for ref, words in header.arguments.items() if ref not in dropped},
        )
        manifests = [data for at, data in left.items() if at >= first_manifest]
        return Snapshot(header, manifests, [data for at, data in left.items() if at < first_manifest])

    def _owners_of(self, at: int) -> set[int]:
        owners = set()
        while at in self._owner and (at := self._owner[at]) not in owners:
            owners.add(at)
        return owners


def _owner(obj: Plain) -> str:
    metadata = obj["metadata"]
    for owner in metadata.get("ownerReferences", ()):
        if owner.get("controller"):
            kind = qualify_kind(owner.get("kind", ""), owner.get("apiVersion", ""))
            return make_ref(kind, metadata.get("namespace", ""), owner.get("name", ""))
    return ""


def _counts_as_replica(obj: Plain) -> bool:
    finished = dig(obj, "status", "phase") in ("Succeeded", "Failed")
    return obj["kind"] == "Pod" and not finished and "deletionTimestamp" not in obj["metadata"]


def _shrunk(data: bytes, pods: int) -> bytes:
    if not pods:
        return data
    workload = json.decode(data)
    spec, annotations = workload.setdefault("spec", {}), workload["metadata"].get("annotations", {})
    if workload["kind"] not in ("DaemonSet", "CronJob"):
        field = "parallelism" if workload["kind"] == "Job" else "replicas"
        spec[field] = max(spec.get(field, 1) - pods, 0)
    for key in _COUNTING_ANNOTATIONS:
        if annotations.get(key, "").isdecimal():
            annotations[key] = str(max(int(annotations[key]) - pods, 0))
    return json.encode(workload)
