"""Puts into words what the text does not show, and what was assumed in its place."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.meta import KubeObject
from podplan.objects.node import Node
from podplan.objects.phrases import listed, listed_exactly
from podplan.objects.pod import Pod
from podplan.objects.quantity import GIB, format_amount
from podplan.objects.refs import parse_ref
from podplan.sources.text.facts import NodeFacts, PodFacts
from podplan.sources.text.sizes import Estimate

ALL_PODS = "kubectl get pods -A -o yaml"
_NAMED = 3
_POD_FACTS = {
    "labels": "labels",
    "owner": "owner",
    "priority": "priority",
    "node_selector": "node selector",
    "tolerations": "tolerations",
    "volumes": "volumes",
    "spread": "spread rules",
}


class TextUnknown(Unknown, frozen=True):
    """An unknown that more text or a manifest may settle. Merging drops these and works them out again."""


class TextAssumption(Assumption, frozen=True):
    """The same for an assumption."""


def names_of(refs: Sequence[str]) -> str:
    return listed([f"{ref.namespace}/{ref.name}".lstrip("/") for ref in map(parse_ref, refs)])


def fetch(plural: str, refs: Sequence[str]) -> str:
    """Return the kubectl command for these objects, or for all of their kind if they are many."""
    namespaces = {parse_ref(ref).namespace for ref in refs}
    if len(namespaces) > 1:
        return f"kubectl get {plural} -A -o yaml"
    names = [parse_ref(ref).name for ref in refs] if len(refs) <= _NAMED else []
    scope = ["-n", *namespaces] if namespaces != {""} else []
    return " ".join(["kubectl get", plural, *names, *scope, "-o yaml"])


def missing_of_node(facts: NodeFacts, node: Node, manifest: KubeObject | None) -> tuple[str, ...]:
    if manifest:
        return () if node.allocatable else ("size",)
    missing = [] if node.allocatable else ["size"]
    if node.allocatable and not (facts.shows("allocatable") and facts.allocatable == node.allocatable):
        missing.append("full allocatable")
    missing += [fact for fact in ("labels", "taints") if not facts.shows(fact)]
    if facts.ready is None or facts.unschedulable is None:
        missing.append("status")
    return (*missing, "images")


def missing_of_pod(facts: PodFacts, pod: Pod, has_model: bool) -> tuple[str, ...]:
    if pod.finished:
        return ()
    missing = []
    if not pod.spec.node_name and (facts.owner or "").startswith("DaemonSet/"):
        missing.append("target node")
    if pod.spec.node_name and facts.ready is None:
        missing.append("readiness")
    if has_model:
        if facts.priority is None and pod.spec.priority_class_name and not pod.spec.priority:
            missing.append("priority")
        return tuple(missing)
    if not facts.shows("containers"):
        missing.append("containers" if facts.totals else "requests")
    elif not facts.totals and (facts.runtime_class_name or (facts.init_containers and facts.phase != "Running")):
        missing.append("overhead" if facts.runtime_class_name else "sidecars")
    missing += [words for fact, words in _POD_FACTS.items() if not facts.shows(fact)]
    if not pod.spec.node_name and not facts.failure:
        # Either would explain why no scheduler has spoken.
        missing += ["scheduler"] if facts.gated is False else ["scheduler", "scheduling gates"]
    return (*missing, "affinity")


def grouped_unknowns(missing: dict[str, tuple[str, ...]], plural: str) -> Iterator[TextUnknown]:
    """Make one unknown for all the objects that lack the same things, those that lack the most first."""
    groups: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for ref, facts in missing.items():
        if facts:
            groups[facts].append(ref)
    for facts, refs in sorted(groups.items(), key=lambda group: -len(group[0])):
        summary = f"The text does not show the {listed_exactly(facts, joiner='or')} of {names_of(refs)}."
        yield TextUnknown(summary, tuple(refs), fetch(plural, refs))


def size_assumption(node: Node, estimates: dict[str, Estimate]) -> TextAssumption:
    def about(resource: str, value: int) -> str:
        return f"{value / 1000:.2f}" if resource == "cpu" else f"{value / GIB:.2f}Gi"

    def noun(resource: str) -> str:
        return "CPU" if resource == "cpu" else resource

    sizes = [f"{format_amount(name, found.roundest)} {noun(name)}" for name, found in estimates.items()]
    ranges = [f"{about(name, found.least)} to {about(name, found.most)}" for name, found in estimates.items()]
    return TextAssumption(
        f"About {listed(sizes)} allocatable on {node.name}, judging by the percentages in its pod table "
        f"({', '.join(ranges)}), and room for {node.allocatable['pods']} pods."
    )


def nodes_in_messages(pods: Sequence[PodFacts]) -> int:
    """Return the number of nodes that the scheduler's messages count."""
    counts = (re.match(r"0/([0-9]{1,6}) nodes", pod.failure or "") for pod in pods if not pod.node)
    return max((int(count[1]) for count in counts if count), default=0)
