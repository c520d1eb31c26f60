"""A volume's zone and region labels must match the node's.

Upstream: volumezone/volume_zone.go.
"""

from podplan.cluster.arrays import Mask, all_of
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.cluster.volumes import bound_volumes, storage_kinds_read
from podplan.objects import labels
from podplan.objects.meta import Kinds
from podplan.objects.node import Node
from podplan.objects.selectors import Clause, Selector
from podplan.objects.storage import PersistentVolume, PersistentVolumeClaim
from podplan.scheduler.evidence import ClaimUnusable, Rejection, VolumeElsewhere
from podplan.scheduler.framework import Explainer, Filter

_STABLE_NAME = {labels.BETA_ZONE: labels.ZONE, labels.BETA_REGION: labels.REGION}
_KEYS = (labels.BETA_ZONE, labels.BETA_REGION, labels.ZONE, labels.REGION)
_UNLABELLED: Selector = tuple(Clause(key, "DoesNotExist") for key in _KEYS)


class VolumeZone(Filter):
    name = "VolumeZone"

    def __init__(self, *, looks_for_claims: bool = False) -> None:
        """In a profile without VolumeBinding, it is this filter that stumbles over a missing claim."""
        self._looks_for_claims = looks_for_claims

    def node_key(self, node: Node, state: ClusterState) -> object:
        return None

    def kinds_read(self, pod: Template, state: ClusterState) -> Kinds:
        return storage_kinds_read(pod, state) if self._looks_for_claims else set()

    def applies_to(self, pod: Template) -> bool:
        return bool(pod.pvc_names)

    def reads_other_nodes(self, pod: Template, state: ClusterState) -> bool:
        return False

    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        key = (self, pod, state.store.whole_epoch, state.release.version)
        return state.nodes.memo.once(key, lambda: self._in_zone(pod, state))

    def _in_zone(self, pod: Template, state: ClusterState) -> Mask | None:
        if self._missing_claim(pod, state):
            return state.nodes.labels.matching((_UNLABELLED,))
        return all_of(_allowed(clause, state) for _, volume in bound_volumes(pod, state) for clause in _clauses(volume))

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        if missing := self._missing_claim(pod, state):
            reason = f'persistentvolumeclaim "{missing}" not found'
            return lambda row: [Rejection(self.name, reason, ClaimUnusable(missing, "missing"))]
        checks = [
            (claim, volume, clause, _allowed(clause, state))
            for claim, volume in bound_volumes(pod, state)
            for clause in _clauses(volume)
        ]

        def explain(row: int) -> list[Rejection]:
            claim, volume, clause, _ = next(check for check in checks if check[3] is not None and not check[3][row])
            actual = state.nodes.objects[row].metadata.labels.get(clause.key)
            evidence = VolumeElsewhere(claim.name, volume.name, clause, actual)
            return [Rejection(self.name, "node(s) had no available volume zone", evidence)]

        return explain

    def _missing_claim(self, pod: Template, state: ClusterState) -> str | None:
        names = pod.pvc_names if self._looks_for_claims else ()
        missing = (name for name in names if not state.inventory.get(PersistentVolumeClaim, name, pod.namespace))
        return next(missing, None)


def _clauses(volume: PersistentVolume) -> list[Clause]:
    listed = {key: volume.metadata.labels[key].split("__") for key in _KEYS if key in volume.metadata.labels}
    return [Clause(key, "In", tuple(values)) for key, values in listed.items() if all(values)]


def _allowed(clause: Clause, state: ClusterState) -> Mask | None:
    terms: list[Selector] = [_UNLABELLED, (clause,)]
    if state.release.beta_zone_matches_stable and clause.key in _STABLE_NAME:
        terms.append((Clause(clause.key, "DoesNotExist"), clause._replace(key=_STABLE_NAME[clause.key])))
    return state.nodes.labels.matching(tuple(terms))
