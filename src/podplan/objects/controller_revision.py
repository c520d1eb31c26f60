"""A pod template that a StatefulSet or a DaemonSet has, or once had."""

from typing import Any

from msgspec import ValidationError, convert

from podplan.objects import labels
from podplan.objects.meta import KubeObject
from podplan.objects.pod import PodTemplateSpec
from podplan.objects.values import dig, without_nulls


class ControllerRevision(KubeObject):
    # Other controllers store what they like here, so it is only read on demand.
    data: Any = None
    revision: int = 0

    @property
    def pod_label(self) -> str:
        """The controller-revision-hash of the pods that are made from it."""
        return self.metadata.labels.get(labels.REVISION_HASH, self.name)

    @property
    def written_template(self) -> dict[str, Any]:
        template = dig(self.data, "spec", "template")
        return {key: value for key, value in template.items() if key != "$patch"} if isinstance(template, dict) else {}

    @property
    def template(self) -> PodTemplateSpec | None:
        """None if it holds no pod template."""
        try:
            template = convert(without_nulls(self.written_template), PodTemplateSpec, strict=False)
        except ValidationError:
            return None
        return template if template.spec.containers else None
