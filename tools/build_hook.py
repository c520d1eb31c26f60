"""Tells the build which dependencies to ask for. No dependency marker can tell musl from glibc."""

from collections.abc import Iterable
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import platform_tags


def dependencies_on(platforms: Iterable[str], config: dict[str, list[str]]) -> list[str]:
    is_musl = any(each.startswith("musllinux") for each in platforms)
    return config["everywhere"] + ([] if is_musl else config["not-on-musl"])


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["dependencies"] = dependencies_on(platform_tags(), self.config)
