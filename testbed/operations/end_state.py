"""Counts a dump's live pods by top-level owner, in the shape of one of podplan's outcomes."""

from collections import Counter, defaultdict

from testbed.api import Json


def end_state(objects: list[Json]) -> Json:
    by_uid = {item["metadata"]["uid"]: item for item in objects}
    placement: dict[str, Counter[str]] = defaultdict(Counter)
    pending: Counter[str] = Counter()
    for pod in filter(_is_live_pod, objects):
        if node := pod["spec"].get("nodeName"):
            placement[_top_owner(pod, by_uid)][node] += 1
        else:
            pending[_top_owner(pod, by_uid)] += 1
    return {
        "placement": {owner: dict(sorted(nodes.items())) for owner, nodes in sorted(placement.items())},
        "pending": dict(sorted(pending.items())),
    }


def _is_live_pod(item: Json) -> bool:
    if item["kind"] != "Pod" or "deletionTimestamp" in item["metadata"]:
        return False
    return item["status"]["phase"] not in ("Succeeded", "Failed")


def _top_owner(item: Json, by_uid: dict[str, Json]) -> str:
    metadata = item["metadata"]
    for owner in metadata.get("ownerReferences", []):
        if owner.get("controller") and owner["uid"] in by_uid:
            return _top_owner(by_uid[owner["uid"]], by_uid)
    return f"{item['kind']}/{metadata['namespace']}/{metadata['name']}"
