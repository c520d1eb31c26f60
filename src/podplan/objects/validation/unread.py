"""Checks of the fields that podplan does not otherwise read. They take the document that the API server would get.

Upstream: pkg/apis/core/validation/validation.go, and the same file under apps and batch.
"""

import re
from collections.abc import Iterator
from typing import Any

from podplan.objects.cron_job import CronJob
from podplan.objects.karpenter import NodePool
from podplan.objects.meta import KubeObject
from podplan.objects.origin import FieldPath
from podplan.objects.pod import Pod
from podplan.objects.validation.karpenter import check_written_pool
from podplan.objects.validation.rules import Invalid
from podplan.objects.validation.values import check_choice, check_set, check_unique
from podplan.objects.values import dig
from podplan.objects.workloads import Deployment, Job, StatefulSet, Workload

Plain = dict[str, Any]

_PROGRESS_DEADLINE = 600
_PULL_POLICIES = ("Always", "IfNotPresent", "Never")
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
_HANDLERS = ("exec", "httpGet", "tcpSocket", "grpc")
_PORT_NAME = re.compile(r"(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*")


def check_unread_fields(obj: KubeObject, document: Plain) -> None:
    """Raises Invalid. `document` is that of `obj`."""
    if isinstance(obj, Pod):
        _check_containers(document.get("spec"), ("spec",), set())
    elif isinstance(obj, Workload) and not obj.group:
        _check_workload(obj, document)
    elif isinstance(obj, NodePool):
        # As it was written: `document` lacks an edit that sets a field to its default.
        check_written_pool((obj.origin and obj.origin.document()) or document)
    elif obj.kind == "Service":
        ports = list(_items(document.get("spec"), "ports", ("spec",)))
        for path, port in ports if len(ports) > 1 else ():
            check_set(port.get("name"), (*path, "name"))
        check_unique((str(port.get("name")) for _, port in ports), ("spec", "ports"), "name")


def _check_workload(workload: Workload, document: Plain) -> None:
    path = (*workload.template_path, "spec")
    spec = dig(document, *path)
    policy = dig(spec, "restartPolicy")
    if isinstance(workload, Job | CronJob):
        check_choice(policy or "", ("Never", "OnFailure"), (*path, "restartPolicy"))
    else:
        check_choice(policy or None, ("Always",), (*path, "restartPolicy"))
    if isinstance(workload, Deployment):
        deadline = dig(document, "spec", "progressDeadlineSeconds")
        deadline = deadline if isinstance(deadline, int) else _PROGRESS_DEADLINE
        if deadline <= workload.spec.min_ready_seconds:
            raise Invalid(
                ("spec", "minReadySeconds"), f"must be less than progressDeadlineSeconds, which is {deadline}"
            )
    if isinstance(workload, StatefulSet):
        strategy = dig(document, "spec", "updateStrategy")
        if dig(strategy, "type") == "OnDelete" and dig(strategy, "rollingUpdate") is not None:
            raise Invalid(("spec", "updateStrategy", "rollingUpdate"), "cannot be set with the type OnDelete")
    _check_containers(spec, path, {claim.metadata.name for claim in workload.spec.volume_claim_templates})


def _check_containers(spec: Any, path: FieldPath, claims: set[str]) -> None:
    volumes = claims | {str(volume.get("name")) for _, volume in _items(spec, "volumes", path)}
    for at, container in (*_items(spec, "containers", path), *_items(spec, "initContainers", path)):
        check_choice(container.get("imagePullPolicy") or None, _PULL_POLICIES, (*at, "imagePullPolicy"))
        mounts = list(_items(container, "volumeMounts", at))
        for where, mount in mounts:
            if str(mount.get("name")) not in volumes:
                raise Invalid((*where, "name"), f"there is no volume named {mount.get('name')!r}")
        check_unique((str(mount.get("mountPath")) for _, mount in mounts), (*at, "volumeMounts"), "mountPath")
        for where, variable in _items(container, "env", at):
            if variable.get("value") and variable.get("valueFrom") is not None:
                raise Invalid((*where, "valueFrom"), "cannot be set beside value")
        for where, port in _items(container, "ports", at):
            if port.get("name") and not _PORT_NAME.fullmatch(str(port["name"])):
                raise Invalid((*where, "name"), "must be up to 15 lowercase letters, digits and dashes, with a letter")
        for name in _PROBES:
            if isinstance(probe := container.get(name), dict):
                _check_probe(probe, (*at, name))


def _check_probe(probe: Plain, path: FieldPath) -> None:
    if sum(probe.get(handler) is not None for handler in _HANDLERS) != 1:
        raise Invalid(path, f"needs exactly one of {', '.join(_HANDLERS)}")
    if path[-1] != "readinessProbe" and probe.get("successThreshold") not in (None, 0, 1):
        raise Invalid((*path, "successThreshold"), "must be 1")


def _items(block: Any, field: str, path: FieldPath) -> Iterator[tuple[FieldPath, Plain]]:
    items = dig(block, field)
    for index, item in enumerate(items if isinstance(items, list) else ()):
        if isinstance(item, dict):
            yield (*path, field, index), item
