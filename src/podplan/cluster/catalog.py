"""Interns templates, and knows which of them each selector matches. All forks of a state share one catalog."""

from collections.abc import Hashable

from msgspec import msgpack
from msgspec.structs import replace

from podplan.cluster.arrays import Memo
from podplan.cluster.object_store import pod_selector
from podplan.cluster.selector_index import SelectorIndex
from podplan.cluster.template import Owner, PodSet, Template
from podplan.cluster.terms import PodQuery, Term
from podplan.objects.meta import KubeObject, Labels
from podplan.objects.pod import ClaimSource, Pod, PodSpec, Volume
from podplan.objects.releases import Release
from podplan.objects.requests import Demand, demand_of
from podplan.objects.selectors import matches


class Catalog:
    def __init__(self, release: Release, namespace_labels: dict[str, Labels]) -> None:
        self.release = release
        self._namespace_labels = namespace_labels
        # The pods that had finished when the cluster was read, by namespace.
        self.finished: dict[str, list[Pod]] = {}
        self._templates: dict[Hashable, Template] = {}
        self._demands: dict[bytes, Demand] = {}
        self._by_label: dict[tuple[str, str], list[Template]] = {}
        self._queried: dict[PodQuery, PodSet] = {}
        self._queries: SelectorIndex[PodQuery] = SelectorIndex()
        self._carriers: dict[Hashable, PodSet] = {}
        self._selected: dict[int, tuple[PodSet, KubeObject]] = {}
        self._outranked: dict[int, PodSet] = {}
        self.term_count = 0
        # Pools of devices, and what claims come to on them.
        self.device_memo = Memo(65536)

    def template(self, namespace: str, labels: Labels, spec: PodSpec, owner: Owner, pod_name: str = "") -> Template:
        """`spec` is as admitted. `pod_name` names the claims of its ephemeral volumes."""
        volumes = tuple(_with_claim(each, pod_name) for each in spec.volumes if each.bears_on_placement)
        spec = replace(spec, node_name="", volumes=volumes)
        key = (msgpack.encode((namespace, labels, spec)), owner)
        template = self._templates.get(key)
        if template is None:
            template = Template(namespace, labels, spec, owner, self._demand(spec), self.release)
            self._templates[key] = template
            self._enrol(template)
        return template

    def matching(self, query: PodQuery) -> PodSet:
        members = self._queried.get(query)
        if members is None:
            members = self._queried[query] = PodSet()
            self._queries.add(query.selector, query)
            for template in self._candidates(query):
                if self.selects(query, template):
                    members.add(template)
        return members

    def selected_by(self, obj: KubeObject) -> PodSet:
        """The pods of a Service or a budget."""
        # The entry holds the object, so no other can get its id.
        if id(obj) not in self._selected:
            self._selected[id(obj)] = self.matching(PodQuery.within(obj.namespace, pod_selector(obj))), obj
        return self._selected[id(obj)][0]

    def outranked_by(self, priority: int) -> PodSet:
        members = self._outranked.get(priority)
        if members is None:
            members = self._outranked[priority] = PodSet()
            for template in self._templates.values():
                if template.priority < priority:
                    members.add(template)
        return members

    def carrying(self, tag: Hashable) -> PodSet:
        """The pods that have this among their `Template.tags`."""
        members = self._carriers.get(tag)
        if members is None:
            members = self._carriers[tag] = PodSet()
            if isinstance(tag, Term):
                self.matching(tag.query).terms.append(tag)
                self.term_count += 1
        return members

    def selects(self, query: PodQuery, template: Template) -> bool:
        namespace = template.namespace
        return all(
            namespace in scope.names
            or (scope.selector is not None and matches(scope.selector, self.namespace_labels(namespace)))
            for scope in query.scopes
        ) and matches(query.selector, template.labels)

    def namespace_labels(self, namespace: str) -> Labels:
        return {"kubernetes.io/metadata.name": namespace} | self._namespace_labels.get(namespace, {})

    def _demand(self, spec: PodSpec) -> Demand:
        init = [(each.resources, each.restart_policy) for each in spec.init_containers]
        whole = (spec.resources, spec.overhead, spec.held_totals)
        key = msgpack.encode(([each.resources for each in spec.containers], init, whole))
        if key not in self._demands:
            self._demands[key] = demand_of(spec, self.release)
        return self._demands[key]

    def _enrol(self, template: Template) -> None:
        for query in self._queries.matching(template.labels):
            if self.selects(query, template):
                self._queried[query].add(template)
        for label in template.labels.items():
            self._by_label.setdefault(label, []).append(template)
        for tag in template.tags:
            self.carrying(tag).add(template)
        for priority, members in self._outranked.items():
            if template.priority < priority:
                members.add(template)

    def _candidates(self, query: PodQuery) -> list[Template]:
        narrowings = [
            [self._by_label.get((clause.key, value), []) for value in clause.values]
            for clause in query.selector
            if clause.operator == "In"
        ]
        if not narrowings:
            return list(self._templates.values())
        return [each for part in min(narrowings, key=lambda parts: sum(map(len, parts))) for each in part]


def _with_claim(volume: Volume, pod_name: str) -> Volume:
    if volume.ephemeral is None:
        return volume
    return replace(volume, persistent_volume_claim=ClaimSource(f"{pod_name}-{volume.name}"))
