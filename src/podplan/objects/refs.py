"""References to objects: `Kind/namespace/name`, where a custom kind carries its API group.

A ref is a plain string, because it is a key in results and in stored files. Only this module knows how it is spelt.
"""

from functools import lru_cache
from typing import NamedTuple


class Ref(NamedTuple):
    """The parts of `Rollout.argoproj.io/shop/web`. A built-in kind has no group, and a node has no namespace."""

    kind: str
    group: str
    namespace: str
    name: str

    @property
    def qualified_kind(self) -> str:
        return f"{self.kind}.{self.group}" if self.group else self.kind

    @property
    def is_custom(self) -> bool:
        return bool(self.group)

    @property
    def is_pod(self) -> bool:
        return self.qualified_kind == "Pod"

    @property
    def is_node(self) -> bool:
        return self.kind == "Node" and not self.group

    @property
    def is_daemon_set(self) -> bool:
        """kubectl drain and the autoscalers leave a pod in place only if its owner is of this very kind."""
        return self.qualified_kind == "DaemonSet"

    @property
    def is_replica_set(self) -> bool:
        """Also true of a ReplicationController, which upstream treats alike."""
        return self.qualified_kind in ("ReplicaSet", "ReplicationController")

    @property
    def is_node_group(self) -> bool:
        return self.qualified_kind == "NodeGroup"


@lru_cache(maxsize=65536)
def parse_ref(ref: str) -> Ref:
    """Also takes `KIND/NAME` as a user types it. The parts that the text lacks are empty."""
    qualified_kind, _, rest = ref.partition("/")
    kind, _, group = qualified_kind.partition(".")
    namespace, _, name = rest.rpartition("/")
    return Ref(kind, group, namespace, name)


def make_ref(qualified_kind: str, namespace: str, name: str) -> str:
    return f"{qualified_kind}/{namespace}/{name}" if namespace else f"{qualified_kind}/{name}"


def qualify_kind(kind: str, api_version: str) -> str:
    """The kind as a ref spells it. The groups of the built-in kinds that own pods are left out."""
    group = api_version.rpartition("/")[0]
    return kind if group in ("", "apps", "batch", "extensions") else f"{kind}.{group}"
