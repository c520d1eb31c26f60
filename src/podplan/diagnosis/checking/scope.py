"""The part of the cluster that a report is about."""

from dataclasses import dataclass

from podplan.diagnosis.checking.comparing import with_roots
from podplan.diagnosis.checking.gathering import Gathered
from podplan.diagnosis.model import Finding
from podplan.objects.caveats import Unknown
from podplan.objects.refs import parse_ref
from podplan.objects.selectors import Selector, matches
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.start import Start


@dataclass
class ReportScope:
    start: Start
    # Empty for all.
    namespaces: frozenset[str]
    selector: Selector

    def holds(self, ref: str) -> bool:
        if self.namespaces and parse_ref(ref).namespace not in self.namespaces:
            return False
        if not self.selector:
            return True
        labels = [pod.template.labels for pod in self.start.owners.pods_of(ref, self.start.state)]
        controller = self.start.owners.controllers.get(ref)
        if isinstance(controller, WorkloadController):
            labels.append(controller.workload.spec.template.metadata.labels)
        return any(matches(self.selector, each) for each in labels)

    def is_empty(self) -> bool:
        owners = self.start.owners
        return not any(map(self.holds, (*owners.workloads(), *owners.controllers)))

    def findings(self, gathered: Gathered) -> list[Finding]:
        """Keep the findings about workloads in scope, with their root causes wherever those lie."""
        about = {finding: (finding.cause.subject, *gathered.workloads(finding)) for finding in gathered.findings}
        kept = with_roots(finding for finding, refs in about.items() if any(map(self.holds, refs)))
        return [finding for finding in gathered.findings if finding in kept]

    def unknowns(self, unknowns: list[Unknown]) -> list[Unknown]:
        """Drop the unknowns that are only about workloads out of scope."""
        workloads = set(self.start.owners.workloads())
        return [
            unknown
            for unknown in unknowns
            if not unknown.subjects or any(each not in workloads or self.holds(each) for each in unknown.subjects)
        ]
