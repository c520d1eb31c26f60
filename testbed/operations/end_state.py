"""Counts a dump's live pods by top-level owner, in the shape of one of podplan's outcomes."""

from collections import Counter, defaultdict

from testbed.api import Json
from testbed.operations.reading import is_live, of_kind, ref_of, top_owner


def end_state(objects: list[Json]) -> Json:
    by_uid = {item["metadata"]["uid"]: item for item in objects}
    placement: dict[str, Counter[str]] = defaultdict(Counter)
    pending: Counter[str] = Counter()
    for pod in filter(is_live, of_kind(objects, "Pod")):
        if node := pod["spec"].get("nodeName"):
            placement[ref_of(top_owner(pod, by_uid))][node] += 1
        else:
            pending[ref_of(top_owner(pod, by_uid))] += 1
    return {
        "placement": {owner: dict(sorted(nodes.items())) for owner, nodes in sorted(placement.items())},
        "pending": dict(sorted(pending.items())),
    }
