"""What all Kubernetes objects share. Only fields that bear on placement are declared; decoding skips the rest."""

from typing import Any, ClassVar, cast

from msgspec import Struct, field

from podplan.objects.origin import Origin
from podplan.objects.refs import make_ref, qualify_kind

Labels = dict[str, str]
Quantity = str | int | float
Resources = dict[str, Quantity]
IntOrPercent = int | str


class Fields(Struct, rename="camel", omit_defaults=True, gc=False):
    """A part of an object. Once loaded it is shared, so change it with `msgspec.structs.replace`."""


class HashableFields(Struct, rename="camel", omit_defaults=True, gc=False, frozen=True):
    """A part that serves as a cache key."""


class Requirement(Fields):
    key: str = ""
    operator: str = ""
    values: tuple[str, ...] = ()


class LabelSelector(Fields):
    match_labels: Labels = {}
    match_expressions: tuple[Requirement, ...] = ()


class OwnerReference(Fields):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool = False


class Condition(Fields):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: str | None = None


class ObjectMeta(Fields):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    uid: str = ""
    labels: Labels = {}
    annotations: Labels = {}
    owner_references: tuple[OwnerReference, ...] = ()
    finalizers: tuple[str, ...] = ()
    creation_timestamp: str | None = None
    deletion_timestamp: str | None = None
    deletion_grace_period_seconds: int | None = None
    generation: int = 0

    @property
    def controller(self) -> OwnerReference | None:
        for owner in self.owner_references:
            if owner.controller:
                return owner
        return None


class KubeObject(Fields):
    """A top-level object. The name of each subclass is its kind."""

    namespaced: ClassVar[bool] = True
    # The API group of a custom kind. Built-in kinds go without theirs.
    group: ClassVar[str] = ""
    # The kind with that group: the first part of its refs, and its key in an inventory.
    kind_key: ClassVar[str] = ""

    api_version: str = ""
    metadata: ObjectMeta = field(default_factory=ObjectMeta)
    # An Origin, set by the reader. Clear it before encoding.
    source: Any = field(default=None, name="podplan.source")

    def __init_subclass__(cls) -> None:
        cls.kind_key = f"{cls.__name__}.{cls.group}" if cls.group else cls.__name__

    @property
    def origin(self) -> Origin | None:
        return cast("Origin | None", self.source)

    @property
    def kind(self) -> str:
        return type(self).__name__

    @property
    def qualified_kind(self) -> str:
        return self.kind_key

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def controller_ref(self) -> str:
        """The ref of the object that controls this one, or ""."""
        return owner_ref(owner, self.namespace) if (owner := self.metadata.controller) else ""

    @property
    def ref(self) -> str:
        return make_ref(self.qualified_kind, self.metadata.namespace, self.metadata.name)


Kinds = set[type[KubeObject]]


def owner_ref(owner: OwnerReference, namespace: str) -> str:
    kind = qualify_kind(owner.kind, owner.api_version)
    return make_ref(kind, "" if kind == "Node" else namespace, owner.name)


def find_condition(conditions: tuple[Condition, ...], kind: str) -> Condition | None:
    for condition in conditions:
        if condition.type == kind:
            return condition
    return None
