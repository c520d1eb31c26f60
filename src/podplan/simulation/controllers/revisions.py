"""Whether two workloads have the same pod template, when one was written by hand and a server stored the other."""

from typing import Any

from msgspec.structs import replace

from podplan.objects import labels
from podplan.objects.pod import Container, PodSpec, ResourceRequirements
from podplan.objects.quantity import amounts
from podplan.objects.server_defaults import canonical
from podplan.objects.values import dig
from podplan.objects.workloads import Workload

# The server never fills these in, so a manifest that lacks one has dropped it.
_NEVER_DEFAULTED = frozenset(
    {"args", "command", "env", "envFrom", "lifecycle", "ports", "securityContext", "volumeMounts", "workingDir"}
    | {"livenessProbe", "readinessProbe", "startupProbe", "dnsConfig", "hostAliases", "imagePullSecrets", "volumes"}
)
_HASH_LABELS = (labels.POD_TEMPLATE_HASH, labels.ROLLOUT_HASH)


def template_differs(new: Workload, live: Workload) -> bool | None:
    """None if the input cannot show it."""
    if new.template_holder == live.template_holder != new.ref:
        # A change to a borrowed template comes with the object that lends it.
        return False
    ours, theirs = new.spec.template, live.spec.template
    if ours.metadata.labels != theirs.metadata.labels or _comparable(ours.spec) != _comparable(theirs.spec):
        return True
    if not ours.metadata.annotations.items() <= theirs.metadata.annotations.items():
        return True
    if new.source is live.source:
        return False
    # A change to a field that podplan does not read, such as env, starts a rollout too.
    written, stored = (each.origin and each.origin.document() for each in (new, live))
    if not written or not stored:
        return None
    return not _contained(dig(written, *new.template_path), dig(stored, *live.template_path))


def differs_from_set(deployment: Workload, replica_set: Workload) -> bool | None:
    """Whether the set is of another revision than the Deployment's template. None if the input cannot show it."""
    if replica_set.source is None:
        return None
    template = replica_set.spec.template
    own = {key: value for key, value in template.metadata.labels.items() if key not in _HASH_LABELS}
    template = replace(template, metadata=replace(template.metadata, labels=own))
    return template_differs(deployment, replace(replica_set, spec=replace(replica_set.spec, template=template)))


def _comparable(spec: PodSpec) -> PodSpec:
    """With quantities as numbers, since the API server rewrites 0.5 as 500m."""

    def comparable(container: Container) -> Container:
        requests, limits = container.resources.requests, container.resources.limits
        # An older snapshot and pasted text lack these.
        container = replace(container, readiness_probe=None, startup_probe=None, lifecycle=None)
        return replace(container, resources=ResourceRequirements({**amounts(requests)}, {**amounts(limits)}))

    init_containers = tuple(map(comparable, spec.init_containers))
    spec = replace(spec, readiness_gates=())
    return replace(spec, containers=tuple(map(comparable, spec.containers)), init_containers=init_containers)


def _contained(written: Any, stored: Any, field: str = "") -> bool:
    """Whether the stored value says all that the written one does. The rest is taken for the server's defaults."""
    if isinstance(written, dict) and isinstance(stored, dict):
        if any(stored[key] and not written.get(key) for key in _NEVER_DEFAULTED.intersection(stored)):
            return False
        return all(key == "resources" or _contained(value, stored.get(key), key) for key, value in written.items())
    if isinstance(written, list) and isinstance(stored, list):
        return len(written) == len(stored) and all(map(_contained, written, stored))
    is_same = canonical(written, field) == canonical(stored, field)
    return bool(is_same or (not written and not stored) or written is None)
