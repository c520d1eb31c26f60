"""Custom resources of the kinds that have no type of their own in `KINDS`."""

from podplan.objects.meta import KubeObject


class CustomResource(KubeObject):
    """An object of any such kind. It holds its identity, owners and labels; `origin.document()` has the rest."""

    kind_name: str = ""
    # spec.replicas, if that is a whole number.
    replicas: int | None = None

    @property
    def kind(self) -> str:
        return self.kind_name

    @property
    def group(self) -> str:  # type: ignore[override]
        return self.api_version.rpartition("/")[0]

    @property
    def qualified_kind(self) -> str:
        return f"{self.kind}.{self.group}" if self.group else self.kind


# Here the group belongs to each object, so the class has none.
CustomResource.kind_key = CustomResource.__name__
