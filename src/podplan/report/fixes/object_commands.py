"""Writes the kubectl commands that edit or create objects in a live cluster."""

import json
import shlex
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from podplan.objects.edits import Edit, as_document, edited, set_field
from podplan.objects.kinds import KINDS
from podplan.objects.meta import KubeObject
from podplan.objects.phrases import addressed
from podplan.objects.pod import Pod

Document = dict[str, Any]


def edit_commands(changes: Sequence[tuple[KubeObject, list[Edit]]]) -> list[str]:
    """Write a command for each edited object. Nodes that get the same labels share one."""
    labelled: dict[tuple[str, ...], list[str]] = {}
    commands = []
    for obj, edits in changes:
        if obj.kind == "Node" and all(edit.path[:-1] == ("metadata", "labels") for edit in edits):
            labels = label_words({str(edit.path[-1]): edit.value for edit in edits})
            labelled.setdefault(labels, []).append(obj.name)
        else:
            commands.append(_edit_command(obj, edits))
    return [shlex.join(["kubectl", "label", "node", *names, *labels]) for labels, names in labelled.items()] + commands


def label_words(labels: dict[str, str | None]) -> tuple[str, ...]:
    return *(f"{key}-" if value is None else f"{key}={value}" for key, value in labels.items()), "--overwrite"


def create_command(objects: Sequence[KubeObject]) -> str:
    from podplan.sources.syntax.yaml_writing import dump

    documents = [{"apiVersion": KINDS[obj.qualified_kind].api_versions[0], **as_document(obj)} for obj in objects]
    # Unlike a here-document or a `---`, this still works when every line is indented.
    texts = ("\n" + dump(each) for each in documents)
    return "\n".join(f"printf %s {shlex.quote(text)} | kubectl apply -f -" for text in texts)


def _edit_command(obj: KubeObject, edits: list[Edit]) -> str:
    if [edit.path for edit in edits] == [("spec", "replicas")] and edits[0].value is not None:
        return shlex.join(["kubectl", "scale", *addressed(obj.ref), f"--replicas={edits[0].value}"])
    document = (obj.origin and obj.origin.document()) or as_document(obj)
    # A merge patch can only replace a whole list, and so would undo whatever else has changed in it.
    if any(isinstance(step, int) for edit in edits for step in edit.path):
        patch = ["--type=json", "-p", _compact(list(_json_patch(document, edits)))]
    else:
        after = deepcopy(document)
        for edit in edits:
            set_field(after, edit.path, edit.value)
        patch = ["--type=merge", "-p", _compact(_merge_patch(document, after))]
    if isinstance(obj, Pod) and edited(obj, edits).spec != obj.spec:
        return _replace_pod(obj, patch)
    return shlex.join(["kubectl", "patch", *addressed(obj.ref), *patch])


def _replace_pod(pod: Pod, patch: list[str]) -> str:
    """Write a command that makes the pod again, since a pod's spec cannot be patched."""
    local = ["kubectl", "patch", "--local", "-f", "-", "-o", "json"]
    unbind = [[*local, "--type=merge", "-p", _compact({"spec": {"nodeName": None}})]] if pod.spec.node_name else []
    get, replace = ["kubectl", "get", *addressed(pod.ref), "-o", "json"], ["kubectl", "replace", "--force", "-f", "-"]
    return " | ".join(map(shlex.join, [get, [*local, *patch], *unbind, replace]))


def _merge_patch(before: Any, after: Any) -> Any:
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    changed = {key: _merge_patch(before.get(key), value) for key, value in after.items() if before.get(key) != value}
    return changed | {key: None for key in before if key not in after}


def _json_patch(document: Document, edits: list[Edit]) -> Iterator[Document]:
    """Compare before and after each edit in turn, so that no operation touches a field that no edit names."""
    from jsonpatch import make_patch

    for edit in edits:
        before, document = document, deepcopy(document)
        set_field(document, edit.path, edit.value)
        yield from make_patch(before, document)


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
