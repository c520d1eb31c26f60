"""Two pods on a node cannot open the same host port on the same address.

Upstream: nodeports/node_ports.go.
"""

from podplan.cluster.arrays import Mask, all_of
from podplan.cluster.state import ClusterState
from podplan.cluster.template import ANY_ADDRESS, HostPort, Template
from podplan.objects.node import Node
from podplan.scheduler.evidence import PortTaken, Rejection
from podplan.scheduler.framework import Explainer, Filter
from podplan.scheduler.plugins.carriers import holders, nodes_without


class NodePorts(Filter):
    name = "NodePorts"

    def node_key(self, node: Node, state: ClusterState) -> object:
        return None

    def applies_to(self, pod: Template) -> bool:
        return bool(pod.host_ports)

    def reads_other_nodes(self, pod: Template, state: ClusterState) -> bool:
        return False

    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        return all_of(nodes_without(port, state) for port in clashing_ports(pod))

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        taken = {
            row: PortTaken(*port[:2], key) for port in clashing_ports(pod) for row, key in holders(port, state).items()
        }
        reason = "node(s) didn't have free ports for the requested pod ports"
        return lambda row: [Rejection(self.name, reason, taken[row], resolvable=True)]


def clashing_ports(pod: Template) -> list[HostPort]:
    """Return the tags of the pods that this one cannot share a node with."""
    return [
        port._replace(address=address)
        for port in pod.host_ports
        for address in ((None,) if port.address == ANY_ADDRESS else (port.address, ANY_ADDRESS))
    ]
