"""Claims, volumes, storage classes and the CSI objects."""

from podplan.objects.origin import FieldPath
from podplan.objects.quantity import parse_quantity
from podplan.objects.storage import (
    ClaimSpec,
    ClaimTemplate,
    CSINode,
    CSIStorageCapacity,
    PersistentVolume,
    PersistentVolumeClaim,
    StorageClass,
)
from podplan.objects.validation.names import DNS_SUBDOMAIN, KEY
from podplan.objects.validation.resources import check_quantities, check_quantity
from podplan.objects.validation.rules import Invalid, Rules
from podplan.objects.validation.selectors import check_label_selector, check_node_selector
from podplan.objects.validation.values import check_choice, check_range, check_set, check_time, check_unique

_ACCESS_MODES = ("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
_VOLUME_MODES = ("Filesystem", "Block")


def check_claim(claim: PersistentVolumeClaim, rules: Rules) -> None:
    check_claim_spec(claim.spec, ("spec",), rules)


def check_claim_template(template: ClaimTemplate, path: FieldPath, rules: Rules) -> None:
    check_time(template.metadata.creation_timestamp, (*path, "metadata", "creationTimestamp"))
    check_time(template.metadata.deletion_timestamp, (*path, "metadata", "deletionTimestamp"))
    check_claim_spec(template.spec, (*path, "spec"), rules)


def check_claim_spec(spec: ClaimSpec, path: FieldPath, rules: Rules) -> None:
    requests = (*path, "resources", "requests")
    check_quantities(spec.resources.requests, requests)
    check_label_selector(spec.selector, (*path, "selector"), rules)
    check_choice(spec.volume_mode, _VOLUME_MODES, (*path, "volumeMode"))
    if not rules.strict:
        return
    _check_access_modes(spec.access_modes, (*path, "accessModes"))
    if not parse_quantity(spec.resources.requests.get("storage", 0)):
        raise Invalid((*requests, "storage"), "is required, and must be above zero")
    if spec.storage_class_name:
        DNS_SUBDOMAIN.check(spec.storage_class_name, (*path, "storageClassName"))


def check_volume(volume: PersistentVolume, rules: Rules) -> None:
    spec = volume.spec
    check_quantities(spec.capacity, ("spec", "capacity"))
    check_choice(spec.volume_mode, _VOLUME_MODES, ("spec", "volumeMode"))
    if spec.node_affinity:
        check_node_selector(spec.node_affinity.required, ("spec", "nodeAffinity", "required"), rules)
    if not rules.strict:
        return
    _check_access_modes(spec.access_modes, ("spec", "accessModes"))
    check_set("storage" in spec.capacity, ("spec", "capacity", "storage"))
    if spec.node_affinity:
        check_set(spec.node_affinity.required, ("spec", "nodeAffinity", "required"))
    if spec.storage_class_name:
        DNS_SUBDOMAIN.check(spec.storage_class_name, ("spec", "storageClassName"))
    if spec.csi:
        check_set(spec.csi.driver, ("spec", "csi", "driver"))
        check_set(spec.csi.volume_handle, ("spec", "csi", "volumeHandle"))


def check_storage_class(storage_class: StorageClass, rules: Rules) -> None:
    check_choice(storage_class.volume_binding_mode, ("Immediate", "WaitForFirstConsumer"), ("volumeBindingMode",))
    if not rules.strict:
        return
    KEY.check(storage_class.provisioner.lower(), ("provisioner",))
    for index, term in enumerate(storage_class.allowed_topologies):
        path = ("allowedTopologies", index, "matchLabelExpressions")
        for position, requirement in enumerate(term.match_label_expressions):
            KEY.check(requirement.key, (*path, position, "key"))
            check_set(requirement.values, (*path, position, "values"))
        check_unique((requirement.key for requirement in term.match_label_expressions), path, "key")


def check_csi_node(node: CSINode, rules: Rules) -> None:
    for index, driver in enumerate(node.spec.drivers):
        if driver.allocatable:
            check_range(driver.allocatable.count, ("spec", "drivers", index, "allocatable", "count"))
        if rules.strict:
            check_set(driver.name, ("spec", "drivers", index, "name"))


def check_storage_capacity(capacity: CSIStorageCapacity, rules: Rules) -> None:
    check_quantity(capacity.capacity, ("capacity",))
    check_quantity(capacity.maximum_volume_size, ("maximumVolumeSize",))
    check_label_selector(capacity.node_topology, ("nodeTopology",), rules)
    if rules.strict:
        DNS_SUBDOMAIN.check(capacity.storage_class_name, ("storageClassName",))


def _check_access_modes(modes: tuple[str, ...], path: FieldPath) -> None:
    check_set(modes, path)
    for index, mode in enumerate(modes):
        check_choice(mode, _ACCESS_MODES, (*path, index))
    if "ReadWriteOncePod" in modes and len(set(modes)) > 1:
        raise Invalid(path, "ReadWriteOncePod cannot go with another mode")
