"""What is kept of the autoscaler, the descheduler and the scheduler: their command lines and ConfigMaps."""

import re
from typing import Any

from podplan.objects.meta import KubeObject, ObjectMeta
from podplan.objects.origin import Origin
from podplan.objects.pod import Pod
from podplan.objects.policies import ConfigMap
from podplan.sources.decoding import dig

AUTOSCALER_CONFIG_MAPS = ("cluster-autoscaler-priority-expander", "cluster-autoscaler-status")

_ADDON_IMAGE = re.compile(r"(?:^|/)(?:[-\w]*-)?(cluster-autoscaler|descheduler|kube-scheduler)(?:-\w+)?(?:[:@][^/]*)?$")
_POLICY = re.compile(r"""kind["']?\s*:\s*["']?DeschedulerPolicy""")
_POD_SPEC_PATHS = {
    "Pod": ("spec",),
    "Deployment": ("spec", "template", "spec"),
    "CronJob": ("spec", "jobTemplate", "spec", "template", "spec"),
}


def addon_in(image: str) -> str | None:
    match = _ADDON_IMAGE.search(image) if "scheduler" in image or "autoscaler" in image else None
    return match[1] if match else None


def may_be_addon(obj: KubeObject) -> bool:
    """Whether it is worth looking at the object as written."""
    spec = obj.spec if isinstance(obj, Pod) else getattr(getattr(obj, "spec", None), "template", None)
    if spec is None:
        return False
    for container in getattr(spec, "spec", spec).containers:
        if "scheduler" in container.image or "autoscaler" in container.image:
            return True
    return False


def pod_spec(kind: str, value: dict[str, Any]) -> Any:
    return dig(value, *_POD_SPEC_PATHS[kind]) if kind in _POD_SPEC_PATHS else None


def command_line(kind: str, value: dict[str, Any]) -> tuple[str, ...] | None:
    """The command and arguments of the add-on that this object runs, if it runs one."""
    for container in _items(dig(pod_spec(kind, value), "containers")):
        addon = addon_in(str(dig(container, "image")))
        if addon and (addon != "kube-scheduler" or kind == "Pod"):
            return tuple(str(word) for key in ("command", "args") for word in _items(container.get(key)))
    return None


def is_wanted_config_map(value: dict[str, Any]) -> bool:
    if str(dig(value, "metadata", "name")).endswith(AUTOSCALER_CONFIG_MAPS):
        return True
    data = value.get("data")
    return isinstance(data, dict) and any(isinstance(text, str) and _POLICY.search(text) for text in data.values())


def policy_config_map(value: dict[str, Any], origin: Origin) -> ConfigMap:
    """A DeschedulerPolicy given as a file, in the place where a cluster keeps it."""
    import json

    metadata = ObjectMeta(name="descheduler-policy", namespace="kube-system")
    return ConfigMap("v1", metadata, origin, data={"policy.yaml": json.dumps(value, indent=2)})


def _items(value: Any) -> list[Any]:
    return [item for item in value if item is not None] if isinstance(value, list) else []
