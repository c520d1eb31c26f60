"""The autoscaler that a cluster runs: its command line and release, read from its Deployment or pod."""

import re
import shlex
from typing import NamedTuple

from podplan.objects.inventory import Inventory
from podplan.objects.pod import Pod
from podplan.objects.refs import parse_ref
from podplan.objects.versions import Version
from podplan.objects.workloads import Workload
from podplan.sources.collecting.addons import addon_in

_TAG = re.compile(r":v?(1\.[0-9]{1,3}(?:\.[0-9]{1,3})?)(?![0-9])[^/]*$")


class Installed(NamedTuple):
    ref: str
    arguments: tuple[str, ...]
    version: Version | None
    # False if its Deployment is scaled to 0.
    running: bool = True


def installed_autoscaler(inventory: Inventory) -> Installed | None:
    """A Deployment speaks for its pods."""
    for ref in sorted(inventory.arguments, key=lambda ref: parse_ref(ref).is_pod):
        obj = inventory.find(ref)
        if not isinstance(obj, Pod | Workload):
            continue
        spec = obj.spec if isinstance(obj, Pod) else obj.spec.template.spec
        for container in spec.containers:
            if addon_in(container.image) == "cluster-autoscaler":
                tag = _TAG.search(container.image.partition("@")[0])
                running = isinstance(obj, Pod) or obj.replicas > 0
                return Installed(ref, _words(inventory.arguments[ref]), Version.parse(tag[1]) if tag else None, running)
    return None


def _words(arguments: tuple[str, ...]) -> tuple[str, ...]:
    """Looks inside `sh -c SCRIPT`."""
    if "-c" not in arguments[:-1]:
        return arguments
    script = arguments[arguments.index("-c") + 1].replace("\\\n", " ")
    try:
        return tuple(shlex.split(script, comments=True))
    except ValueError:
        return tuple(script.split())
