"""The three-way merge of `kubectl apply`, on plain documents.

What the manifest states is set, what only the previous manifest stated is removed, and all else stays.
Upstream: staging/src/k8s.io/apimachinery/pkg/util/strategicpatch/patch.go, and the patch tags of the API's types.
"""

from typing import Any

from podplan.objects.values import without_nulls

# The lists that are merged item by item, with the fields that may identify an item. Any other list is replaced whole.
_MERGE_KEYS = {
    **dict.fromkeys(("containers", "initContainers", "env", "volumes", "imagePullSecrets"), ("name",)),
    **dict.fromkeys(("schedulingGates", "resourceClaims", "webhooks"), ("name",)),
    "ports": ("containerPort", "port"),
    "volumeMounts": ("mountPath",),
    "volumeDevices": ("devicePath",),
    "hostAliases": ("ip",),
    "topologySpreadConstraints": ("topologyKey",),
    "ownerReferences": ("uid",),
}
# Choices of one among several: such a block keeps only the keys that the manifest gives it.
_RETAIN_KEYS = frozenset({"strategy", "volumes", "resourceClaims"})


def three_way(previous: Any, written: Any, live: Any, field: str = "") -> Any:
    """Merge the values of one field. The result shares parts with the arguments."""
    if isinstance(written, dict) and isinstance(live, dict):
        return _merged_block(previous if isinstance(previous, dict) else {}, written, live, field)
    if isinstance(written, list) and isinstance(live, list) and field in _MERGE_KEYS:
        return _merged_list(previous if isinstance(previous, list) else [], written, live, field)
    return without_nulls(written)


def _merged_block(previous: dict[str, Any], written: dict[str, Any], live: dict[str, Any], field: str) -> Any:
    stays = {} if written and field in _RETAIN_KEYS else live
    merged = {key: value for key, value in stays.items() if key not in previous and key not in written}
    for key, value in written.items():
        if value is not None:
            merged[key] = three_way(previous.get(key), value, live.get(key), key)
    return merged


def _merged_list(previous: list[Any], written: list[Any], live: list[Any], field: str) -> list[Any]:
    def identity(item: Any) -> str:
        return repr([item.get(key) for key in _MERGE_KEYS[field]] if isinstance(item, dict) else item)

    was, new, found = ({identity(item): item for item in items} for items in (previous, written, live))
    others = {key: item for key, item in found.items() if key not in was and key not in new}
    if len(new) < len(written) or len(found) < len(live):
        # As with one port number under two protocols, the key does not tell the items apart.
        return [*without_nulls(written), *others.values()]
    merged = {key: three_way(was.get(key), item, found.get(key), field) for key, item in new.items()} | others
    same_order = list(new) == [key for key in found if key in new]
    return [merged[key] for key in (found if same_order else merged) if key in merged]
