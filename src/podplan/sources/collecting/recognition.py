"""Which kind a value is: by its `kind` and API group, or by its shape where a dump leaves those out."""

from functools import lru_cache
from typing import Any

from podplan.objects.kinds import KINDS, Kind, kind_named
from podplan.sources.collecting.decoding import dig

_FORMER_GROUPS = {"extensions": ("Deployment", "ReplicaSet", "DaemonSet")}
_BUILT_IN_GROUPS = {version.rpartition("/")[0] for kind in KINDS.values() for version in kind.api_versions}
# The first field that is present decides. The API server fills in each of them.
_SHAPES = (
    ("Pod", "spec", "containers"),
    ("Node", "status", "nodeInfo"),
    ("Deployment", "spec", "progressDeadlineSeconds"),
    ("StatefulSet", "spec", "podManagementPolicy"),
    ("DaemonSet", "status", "desiredNumberScheduled"),
    ("Job", "spec", "backoffLimit"),
    ("ReplicaSet", "spec", "template", "spec", "containers"),
    ("Service", "spec", "sessionAffinity"),
    ("PersistentVolume", "spec", "persistentVolumeReclaimPolicy"),
    ("PersistentVolumeClaim", "spec", "accessModes"),
    ("StorageClass", "provisioner"),
    ("PodDisruptionBudget", "status", "disruptionsAllowed"),
    ("LimitRange", "spec", "limits"),
    ("ResourceQuota", "spec", "hard"),
    ("Namespace", "spec", "finalizers"),
)
_POD_MAKERS = {"CronJob", "Rollout", "HelmRelease", "HelmChart", "ScaledJob", "Workflow", "CronWorkflow"}
_TEMPLATES_ONLY = {"CustomResourceDefinition", "PodTemplate", "ControllerRevision", "ClusterPolicy", "Policy"}


def known_kind(name: str, api_version: str) -> Kind | None:
    """None for a kind that podplan does not read, and for a custom kind that only shares a name with one."""
    kind = KINDS.get(name)
    group = api_version.rpartition("/")[0]
    if kind is None or name in _FORMER_GROUPS.get(group, ()):
        return kind
    # A custom group always has a dot; a slip such as `app/v1` must not make the object vanish.
    return kind if "." not in group or group in _BUILT_IN_GROUPS else None


@lru_cache(maxsize=256)
def kind_meant(name: str, api_version: str) -> str | None:
    """The kind that a slip of the hand was meant to be. The server would refuse it, so we must not skip it."""
    import difflib
    import unicodedata

    group = api_version.rpartition("/")[0]
    if "." in group and group not in _BUILT_IN_GROUPS:
        return None
    plain = unicodedata.normalize("NFKC", name).strip()
    if kind := kind_named(plain):
        return kind.name
    return next(iter(difflib.get_close_matches(plain, KINDS, n=1, cutoff=0.88)), None)


def kind_by_shape(value: dict[str, Any]) -> str:
    """Older support bundles hold bare arrays of objects that name no kind."""
    return next((name for name, *path in _SHAPES if dig(value, *path) is not None), "")


def creates_pods(name: str, value: dict[str, Any]) -> bool:
    return name in _POD_MAKERS or (name not in _TEMPLATES_ONLY and _holds_pod_spec(value.get("spec")))


def server_version(value: dict[str, Any]) -> str | None:
    """From `kubectl version -o json`, a support bundle's cluster_version.json or the server's /version."""
    for holder in (value.get("serverVersion"), value.get("info"), value):
        if isinstance(version := dig(holder, "gitVersion"), str) and dig(holder, "major") is not None:
            return version
    return None


def _holds_pod_spec(value: Any) -> bool:
    if isinstance(value, dict):
        return isinstance(value.get("containers"), list) or any(map(_holds_pod_spec, value.values()))
    return isinstance(value, list) and any(map(_holds_pod_spec, value))
