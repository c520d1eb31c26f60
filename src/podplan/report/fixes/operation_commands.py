"""The command line that carries out an operation."""

import shlex

import msgspec

from podplan.objects import labels
from podplan.objects.phrases import addressed
from podplan.report.fixes.object_commands import label_words
from podplan.simulation.controllers.registry import controller_class
from podplan.simulation.operations.base import NodeOperation, Operation
from podplan.simulation.operations.drain import Drain
from podplan.simulation.operations.nodes import Cordon, LabelNodes, TaintNodes, Uncordon
from podplan.simulation.operations.upgrade import Upgrade
from podplan.simulation.operations.workloads import Delete, Restart, Scale


def operation_command(operation: Operation) -> str | None:
    """Return the shell command for an operation, or None for what only a cloud can do."""
    words = _words(operation)
    return shlex.join(words) if words else None


def _words(operation: Operation) -> list[str]:
    match operation:
        case Drain():
            return ["kubectl", "drain", *_nodes(operation), *_flags(operation)]
        case Upgrade():
            return ["podplan", "upgrade", *_nodes(operation), *_flags(operation)]
        case Cordon() | Uncordon():
            return ["kubectl", type(operation).__name__.lower(), *_nodes(operation)]
        case TaintNodes():
            return ["kubectl", "taint", "node", *_nodes(operation), operation.taint]
        case LabelNodes():
            return ["kubectl", "label", "node", *_nodes(operation), *label_words(operation.labels)]
        case Restart():
            words = controller_class(operation.workload).restart_words(operation.workload)
            return [*words, "-n", operation.namespace] if operation.namespace and "-n" not in words else words
        case Scale():
            replicas = f"--replicas={operation.replicas}"
            return ["kubectl", "scale", *_object(operation.workload, operation.namespace), replicas]
        case Delete():
            force = ["--force", "--grace-period=0"] if operation.force else []
            return ["kubectl", "delete", *_object(operation.object, operation.namespace), *force]
    return []


def _object(target: str, namespace: str) -> list[str]:
    words = addressed(target)
    return [*words, "-n", namespace] if namespace and len(words) == 1 else words


def _nodes(operation: NodeOperation) -> list[str]:
    zone = f"{labels.ZONE}={operation.zone}" if operation.zone else ""
    return list(operation.nodes) or ["-l", ",".join(filter(None, (operation.selector, zone)))]


def _flags(operation: NodeOperation) -> list[str]:
    """Return a flag for each field that is not at its default. Each field is named after its flag."""
    flags = []
    for field in msgspec.structs.fields(operation):
        value, flag = getattr(operation, field.name), "--" + field.name.replace("_", "-")
        if field.name not in NodeOperation.__struct_fields__ and value != field.default:
            flags.append(flag if value is True else f"{flag}={value}")
    return flags
