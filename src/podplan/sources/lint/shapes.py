"""The tree of fields that podplan reads, taken from the typed objects so that the two cannot drift apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args, get_origin

from msgspec import Struct, structs

from podplan.objects.kinds import KINDS
from podplan.objects.meta import LabelSelector
from podplan.objects.pod import Lifecycle, Probe
from podplan.objects.workloads import WorkloadSpec

_EVERY_WORKLOAD = "selector template"
_WORKLOAD_FIELDS = {
    "Deployment": "replicas minReadySeconds paused strategy",
    "ReplicaSet": "replicas minReadySeconds",
    "ReplicationController": "replicas minReadySeconds",
    "StatefulSet": "replicas minReadySeconds updateStrategy podManagementPolicy ordinals volumeClaimTemplates",
    "DaemonSet": "minReadySeconds updateStrategy",
    "Job": "parallelism completions backoffLimit suspend backoffLimitPerIndex maxFailedIndexes podFailurePolicy"
    " podReplacementPolicy",
}
# So little of these is read that their other fields would look misplaced.
_BARELY_READ = (Probe, Lifecycle)
_CRON_JOB_FIELDS = "schedule timeZone suspend concurrencyPolicy"


@dataclass(frozen=True, eq=False)
class Shape:
    """A block of fields, or a list of them. A field without a shape holds plain values."""

    name: str
    fields: dict[str, "Shape | None"]
    repeated: bool = False

    def places(self) -> Iterator[tuple[str, ...]]:
        """Return the path of every field at or below this block."""
        for name, shape in self.fields.items():
            yield (name,)
            if shape:
                step = f"{name}[]" if shape.repeated else name
                yield from ((step, *rest) for rest in shape.places())


@cache
def shape_of_kind(kind: str) -> Shape:
    shape = _shape_of_struct(KINDS[kind].type)
    fields = {name: child for name, child in shape.fields.items() if name != "podplan.source"}
    if kind in _WORKLOAD_FIELDS:
        fields["spec"] = _workload_spec(kind)
    elif kind == "CronJob":
        job = Shape("JobTemplate", {"metadata": fields["metadata"], "spec": _workload_spec("Job")})
        fields["spec"] = Shape("CronJobSpec", {**dict.fromkeys(_CRON_JOB_FIELDS.split()), "jobTemplate": job})
    if kind != "Node" and "status" in fields:
        # Only a node's status is ever written by hand.
        fields["status"] = None
    return Shape(kind, {**fields, "kind": None})


def _workload_spec(kind: str) -> Shape:
    shared = _shape_of_struct(WorkloadSpec).fields
    fields = {name: shared[name] for name in f"{_EVERY_WORKLOAD} {_WORKLOAD_FIELDS[kind]}".split()}
    if kind != "ReplicationController":
        fields["selector"] = _shape_of_struct(LabelSelector)
    return Shape(f"{kind}Spec", fields)


@cache
def _shape_of_struct(struct: type[Struct], repeated: bool = False) -> Shape:
    fields = {field.encode_name: _shape_of_annotation(field.type) for field in structs.fields(struct)}
    return Shape(struct.__name__, fields, repeated)


def _shape_of_annotation(annotation: Any) -> Shape | None:
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, Struct) and candidate not in _BARELY_READ:
            return _shape_of_struct(candidate, get_origin(annotation) is tuple)
    return None
