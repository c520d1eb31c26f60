"""Reads the containers and volumes of `kubectl describe pod`."""

import re

from podplan.objects.meta import Resources
from podplan.objects.pod import ClaimSource, Container, ContainerPort, EmptyDir, Present, ResourceRequirements, Volume
from podplan.objects.storage import Disk
from podplan.sources.text.blocks import Section, nested
from podplan.sources.text.sections import SectionReader
from podplan.sources.text.values import is_name, read_integer, read_resource

_PORT = re.compile(r"\b([0-9]{1,5})/(TCP|UDP|SCTP)")


def read_containers(reader: SectionReader, key: str) -> tuple[tuple[Container, ...], dict[str, int]]:
    """Return the containers of a section, and how often each has restarted."""
    section = reader.block.sections.get(key)
    if section is None:
        return (), {}
    containers, restarts = [], {}
    for name, body in nested(section.lines):
        fields = dict(nested(body.lines))
        if not is_name(name) or "Image" not in fields:
            reader.cut.add("containers")
        if not is_name(name):
            continue
        # kubectl does not print restartPolicy, but only a sidecar still runs once the pod does.
        runs_on = _value(fields, "State") == "Running" and reader.block.value("Status") == "Running"
        container = Container(
            name=name,
            image=_value(fields, "Image"),
            resources=read_requirements(reader, fields),
            ports=_read_ports(fields),
            restart_policy="Always" if key == "Init Containers" and runs_on else None,
        )
        containers.append(container)
        restarts[name] = read_integer(_value(fields, "Restart Count")) or 0
    if not section.whole:
        reader.cut.add("containers")
    return tuple(containers), restarts


def read_requirements(reader: SectionReader, fields: dict[str, Section]) -> ResourceRequirements:
    def resources(key: str) -> Resources:
        pairs = [read_resource(entry) for entry in fields[key].entries] if key in fields else []
        if None in pairs:
            reader.cut.add("containers")
        return dict(pair for pair in pairs if pair)

    return ResourceRequirements(resources("Requests"), resources("Limits"))


def _read_ports(fields: dict[str, Section]) -> tuple[ContainerPort, ...]:
    inside = _PORT.findall(_value(fields, "Port") or _value(fields, "Ports"))
    outside = _PORT.findall(_value(fields, "Host Port") or _value(fields, "Host Ports"))
    host_ports = [int(number) for number, _ in outside] + [0] * len(inside)
    return tuple(
        ContainerPort(int(number), host_port, protocol=protocol)
        for (number, protocol), host_port in zip(inside, host_ports, strict=False)
    )


def read_volumes(reader: SectionReader) -> tuple[Volume, ...] | None:
    section = reader.block.sections.get("Volumes")
    if section is None:
        return None
    volumes = [_read_volume(name, dict(nested(body.lines))) for name, body in nested(section.lines)]
    if None in volumes or not section.whole or not (volumes or section.value == "<none>"):
        reader.cut.add("volumes")
    return tuple(volume for volume in volumes if volume and volume.bears_on_placement)


def _read_volume(name: str, fields: dict[str, Section]) -> Volume | None:
    """Parse a volume. Return None if it bears on placement in a way that the text does not show."""
    read_only = _value(fields, "ReadOnly") == "true"
    match _value(fields, "Type").partition(" ")[0]:
        case "PersistentVolumeClaim":
            claim = _value(fields, "ClaimName")
            return Volume(name=name, persistent_volume_claim=ClaimSource(claim)) if is_name(claim) else None
        case "EmptyDir":
            return Volume(name=name, empty_dir=EmptyDir(_value(fields, "Medium")))
        case "HostPath":
            return Volume(name=name, host_path=Present())
        case "AWSElasticBlockStore":
            return Volume(name=name, aws_elastic_block_store=Disk(_value(fields, "VolumeID"), read_only=read_only))
        case "GCEPersistentDisk":
            return Volume(name=name, gce_persistent_disk=Disk(pd_name=_value(fields, "PDName"), read_only=read_only))
        case "AzureDataDisk":
            return Volume(name=name, azure_disk=Disk(disk_name=_value(fields, "DiskName"), read_only=read_only))
        case "" | "EphemeralVolume" | "ISCSI" | "RBD":
            return None
    return Volume(name=name)


def _value(fields: dict[str, Section], key: str) -> str:
    return fields[key].value if key in fields else ""
