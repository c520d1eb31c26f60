"""The ConfigMaps and Secrets without which a pod's containers do not start. Only their names are read."""

from collections.abc import Iterator
from typing import Any

from podplan.objects.edits import whole_document
from podplan.objects.meta import KubeObject
from podplan.objects.pod import Pod
from podplan.objects.refs import make_ref
from podplan.objects.values import dig
from podplan.objects.workloads import Workload

# The fields that name one: in a volume or a projection, in envFrom, and in env.
_KIND_BY_FIELD = {
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef"), "ConfigMap"),
    **dict.fromkeys(("secret", "secretRef", "secretKeyRef"), "Secret"),
}


def newly_required(manifest: KubeObject, live: KubeObject | None) -> list[str]:
    """Return those that the manifest's pods require and the live object's do not, by ref."""
    required = _required(manifest)
    return sorted(required - _required(live) if required and live else required)


def _required(obj: KubeObject) -> set[str]:
    if not isinstance(obj, Workload | Pod):
        return set()
    path = obj.template_path if isinstance(obj, Workload) else ()
    references = _references(dig(whole_document(obj), *path, "spec"))
    return {make_ref(kind, obj.namespace, name) for kind, name in references}


def _references(block: Any) -> Iterator[tuple[str, str]]:
    if isinstance(block, list):
        for item in block:
            yield from _references(item)
    elif isinstance(block, dict):
        for field, value in block.items():
            if field not in _KIND_BY_FIELD:
                yield from _references(value)
            elif (name := dig(value, "name") or dig(value, "secretName")) and not dig(value, "optional"):
                yield _KIND_BY_FIELD[field], str(name)
