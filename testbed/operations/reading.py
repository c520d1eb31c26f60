"""Reads what the testbed needs off plain Kubernetes objects."""

from collections.abc import Iterable

from testbed.api import Json


def of_kind(objects: Iterable[Json], *kinds: str) -> list[Json]:
    return [item for item in objects if item["kind"] in kinds]


def ref_of(item: Json) -> str:
    return f"{item['kind']}/{item['metadata']['namespace']}/{item['metadata']['name']}"


def owner_uid(item: Json) -> str:
    owners = item["metadata"].get("ownerReferences", [])
    return next((owner["uid"] for owner in owners if owner.get("controller")), "")


def top_owner(item: Json, by_uid: dict[str, Json]) -> Json:
    owner = by_uid.get(owner_uid(item))
    return top_owner(owner, by_uid) if owner else item


def condition(item: Json, name: str) -> str:
    """`True`, `False`, `Unknown`, or "" if the object lacks that condition."""
    return next((each["status"] for each in item["status"].get("conditions") or [] if each["type"] == name), "")


def is_live(pod: Json) -> bool:
    return "deletionTimestamp" not in pod["metadata"] and pod["status"]["phase"] not in ("Succeeded", "Failed")


def is_serving(pod: Json) -> bool:
    return is_live(pod) and condition(pod, "Ready") == "True"


def pods_wanted_by_job(job: Json) -> int:
    spec, status = job["spec"], job["status"]
    if spec.get("suspend") or any(condition(job, end) == "True" for end in ("Complete", "Failed", "FailureTarget")):
        return 0
    if "completions" not in spec:
        return 0 if status.get("succeeded") else int(spec["parallelism"])
    return int(min(spec["parallelism"], spec["completions"] - status.get("succeeded", 0) - failed_indexes(job)))


def failed_indexes(job: Json) -> int:
    spans = [span.split("-") for span in job["status"].get("failedIndexes", "").split(",") if span]
    return sum(int(span[-1]) - int(span[0]) + 1 for span in spans)
