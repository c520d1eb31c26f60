"""A case while it is being generated: its dice, its theme and the objects so far."""

from dataclasses import dataclass, field

from testbed.api import Json
from testbed.manifests import Dice
from testbed.releases import Release

APPS = ("web", "api", "db", "batch")
THEMES = ("resources", "nodes", "spread", "affinity", "claims", "disks", "preemption", "mixed")


@dataclass
class Draft:
    dice: Dice
    release: Release
    theme: str
    objects: list[Json] = field(default_factory=list)

    def since(self, minor: int) -> bool:
        return self.release.minor >= minor

    def chance(self, usually: float, **by_theme: float) -> bool:
        """A theme makes its own features common, so that they are not always hidden behind an earlier filter."""
        return self.dice.chance(by_theme.get(self.theme, usually))

    def of_kind(self, kind: str) -> list[Json]:
        return [item for item in self.objects if item["kind"] == kind]

    def node_name(self) -> str:
        return str(self.dice.choice(self.of_kind("Node"))["metadata"]["name"])

    def next_name(self, kind: str, prefix: str) -> str:
        return f"{prefix}-{len(self.of_kind(kind)):02}"

    def add(self, item: Json) -> Json:
        self.objects.append(item)
        return item
