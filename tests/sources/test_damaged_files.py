import json
import random

import pytest

from podplan.objects.errors import InputError
from podplan.sources import file_reader
from podplan.sources.disk import opening
from podplan.sources.files import read_cluster
from tests.sources.samples import as_json, as_yaml, listing, node, pod, write

TEMPLATE = {"spec": pod(image="descheduler", volumes=[{"configMap": {"name": "policy"}}])["spec"]}
DUMP = listing(
    node(),
    pod(),
    {"kind": "Deployment", "metadata": {"name": "a"}, "spec": {"selector": {"matchLabels": {}}, "template": TEMPLATE}},
    {"kind": "CronJob", "apiVersion": "batch/v1", "metadata": {"name": "a"}, "spec": {"jobTemplate": {}}},
    {"kind": "ConfigMap", "metadata": {"name": "cluster-autoscaler-status"}, "data": {"status": "up"}},
)
DEBRIS = [
    b"",
    b"\n",
    b"\0",
    b"\xff",
    b"\r",
    b"\t",
    b"- ",
    b": ",
    b"\n---\n",
    b"&a ",
    b"*a",
    b"? ",
    b"\\ud800",
    b"1e999",
]
DEBRIS += [bytes([byte]) for byte in b"\"'{}[],#|"]


def with_a_wrong_value(chance, value):
    if not isinstance(value, dict | list) or not value or chance.random() < 0.15:
        return chance.choice([None, 7, 1.5, 10**30, True, "", "text", [], [None], [7], [[]], {}, {"a": {}}])
    changed = value.copy()
    step = chance.choice(list(value)) if isinstance(value, dict) else chance.randrange(len(value))
    step = "items" if value is DUMP and chance.random() < 0.8 else step
    changed[step] = with_a_wrong_value(chance, value[step])
    return changed


def damaged(chance):
    render = chance.choice([as_json, as_yaml, json.dumps])
    if chance.random() < 0.5:
        return render(with_a_wrong_value(chance, DUMP))
    data = render(DUMP).encode()
    start = chance.randrange(len(data))
    return data[:start] + chance.choice(DEBRIS) + data[start + chance.choice((0, 1, 9, 9999)) :]


@pytest.mark.parametrize("large_bytes", [64, opening.LARGE_BYTES])
def test_damage_gives_objects_or_one_clear_error(tmp_path, monkeypatch, large_bytes):
    for module in (file_reader, opening):
        monkeypatch.setattr(module, "LARGE_BYTES", large_bytes)
    chance, refused, rounds = random.Random(1), 0, 300
    for _ in range(rounds):
        try:
            for obj in read_cluster([write(tmp_path / "dump", damaged(chance))]):
                assert bool(obj.origin.line(("metadata", "name"))) == bool(obj.origin.document())
        except InputError as error:
            assert str(error).startswith(str(tmp_path / "dump"))
            refused += 1
    assert rounds / 5 < refused < rounds * 4 / 5
