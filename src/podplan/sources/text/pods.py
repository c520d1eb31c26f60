"""Builds a pod from what the text shows, and from its manifest where the text shows nothing."""

from typing import Any

from msgspec.structs import replace

from podplan.objects.affinity import Affinity, NodeAffinity, NodeSelector, NodeSelectorTerm, SpreadConstraint
from podplan.objects.meta import Condition, ObjectMeta, OwnerReference, Requirement
from podplan.objects.pod import ClaimSource, ContainerStatus, Named, Pod, PodSpec, PodStatus, Volume
from podplan.objects.times import format_time
from podplan.objects.workloads import StatefulSet
from podplan.sources.text.facts import PodFacts
from podplan.sources.text.owners import Model
from podplan.sources.text.requests import agreeing_with_totals

# The facts that go into the spec as they are, under the same names.
_SPEC_FIELDS = (
    *("node_selector", "tolerations", "volumes", "containers", "init_containers", "resources", "priority"),
    *("priority_class_name", "runtime_class_name", "scheduler_name", "termination_grace_period_seconds"),
)


def build_pod(facts: PodFacts, owner: OwnerReference | None, model: Model | None, now: float) -> Pod:
    written = model.template.metadata if model else ObjectMeta()
    spec = _spec(facts, model)
    metadata = facts.metadata("Pod", facts.namespace or "default", written, now)
    metadata.owner_references = (owner,) if owner else ()
    if facts.overdue is not None:
        grace = spec.termination_grace_period_seconds
        # kubectl prints no number while the grace period lasts.
        due = now - facts.overdue if facts.overdue else now + min(grace, 86400)
        metadata = replace(metadata, deletion_timestamp=format_time(max(due, 0)), deletion_grace_period_seconds=grace)
    return Pod("v1", metadata, spec=spec, status=_status(facts, spec, metadata.creation_timestamp))


def _spec(facts: PodFacts, model: Model | None) -> PodSpec:
    written = _written_spec(facts, model) if model else PodSpec()
    shown: dict[str, Any] = {
        field: getattr(facts, field)
        for field in _SPEC_FIELDS
        if facts.shows(field) or (getattr(facts, field) is not None and not getattr(written, field))
    }
    spec = replace(written, **shown, node_name=facts.node or "")
    sidecars = {container.name for container in written.init_containers if container.restart_policy == "Always"}
    spec = replace(
        spec,
        init_containers=tuple(
            replace(container, restart_policy="Always") if container.name in sidecars else container
            for container in spec.init_containers
        ),
        topology_spread_constraints=_spread(facts, written.topology_spread_constraints),
        scheduling_gates=(written.scheduling_gates or (Named("unknown"),)) if facts.gated and not facts.node else (),
    )
    if facts.node and (facts.owner or "").startswith("DaemonSet/"):
        spec = replace(spec, affinity=_pinned(spec.affinity or Affinity(), facts.node))
    return agreeing_with_totals(spec, facts.totals) if facts.totals else spec


def _written_spec(facts: PodFacts, model: Model) -> PodSpec:
    spec = model.template.spec
    if not isinstance(model.source, StatefulSet):
        return spec
    names = [claim.metadata.name for claim in model.source.spec.volume_claim_templates]
    claims = [Volume(name=name, persistent_volume_claim=ClaimSource(f"{name}-{facts.name}")) for name in names]
    return replace(spec, volumes=(*claims, *(volume for volume in spec.volumes if volume.name not in names)))


def _spread(facts: PodFacts, written: tuple[SpreadConstraint, ...]) -> tuple[SpreadConstraint, ...]:
    """Build the spread constraints, preferring the manifest's, since kubectl omits minDomains and the policies."""
    if not facts.shows("spread"):
        return written or facts.spread or ()
    by_rule = {(each.topology_key, each.when_unsatisfiable, each.max_skew): each for each in written}
    return tuple(
        by_rule.get((each.topology_key, each.when_unsatisfiable, each.max_skew), each) for each in facts.spread or ()
    )


def _pinned(affinity: Affinity, node: str) -> Affinity:
    """Tie a pod to its node, as the DaemonSet controller does."""
    term = NodeSelectorTerm(match_fields=(Requirement("metadata.name", "In", (node,)),))
    node_affinity = replace(affinity.node_affinity or NodeAffinity(), required=NodeSelector((term,)))
    return replace(affinity, node_affinity=node_affinity)


def _status(facts: PodFacts, spec: PodSpec, started: str | None) -> PodStatus:
    if not facts.node:
        reason = "SchedulingGated" if facts.gated else "Unschedulable"
        failed = Condition("PodScheduled", "False", reason, facts.failure or "")
        return PodStatus(
            phase=facts.phase or "Pending",
            conditions=(failed,) if facts.gated or facts.failure else (),
            nominated_node_name=facts.nominated_node or "",
        )
    phase, restarts = facts.phase or "Running", facts.restarts or {}
    ready = phase == "Running" and facts.ready is not False
    conditions = (Condition("PodScheduled", "True"), Condition("Ready", str(ready), last_transition_time=started))
    statuses = tuple(ContainerStatus(each.name, restart_count=restarts.get(each.name, 0)) for each in spec.containers)
    return PodStatus(phase, conditions, start_time=started, container_statuses=statuses)
