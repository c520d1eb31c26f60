"""However a text is damaged, it gives valid objects, and what was lost is said to be."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podplan.objects.releases import NEWEST, Release
from podplan.objects.requests import demand_of
from podplan.objects.validation import validate
from podplan.sources.text import looks_like_kubectl_text
from podplan.sources.text.facts import Share
from podplan.sources.text.sizes import estimate
from tests.sources.text.texts import TEXTS, read, unknown_of

LINES = [line for text in TEXTS.values() for line in text.splitlines(keepends=True)]
SCRAPS = ["\n", " ", "\t", ":", "/", "=", ",", "-", "0", "9" * 30, "...\n", "```\n", "<none>", "$ ", "(", "%", "\ud800"]


def damaged(text, rng):
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 3, 40, 600])
        text = text[:start] + rng.choice(["", rng.choice(SCRAPS), rng.choice(LINES)]) + text[end:]
    return text


def check_damaged(name, seed):
    rng = random.Random(seed)
    texts = [damaged(TEXTS[name], rng), damaged(TEXTS[rng.choice(sorted(TEXTS))], rng)]
    inventory = read(*texts)
    assert any(map(looks_like_kubectl_text, texts)) or not list(inventory)
    for obj in inventory:
        validate(obj, Release(NEWEST))
        assert obj.ref in inventory.partial
        assert obj.origin.line() >= 1
        if obj.kind == "Node" and not obj.allocatable:
            assert "size" in unknown_of(inventory, obj.ref)


@pytest.mark.parametrize("name", sorted(TEXTS))
def test_damaged_text_gives_valid_objects(name):
    for seed in range(25):
        check_damaged(name, seed)


# What is read of an object, by the words with which an unknown owns up to it.
READINGS = {
    "Node": {
        ("size", "allocatable"): lambda node: node.allocatable,
        ("labels",): lambda node: node.metadata.labels,
        ("taints",): lambda node: node.spec.taints,
        ("status",): lambda node: (node.ready, node.spec.unschedulable),
    },
    "Pod": {
        ("requests", "containers"): lambda pod: demand_of(pod.spec, Release(NEWEST)).real,
        ("labels",): lambda pod: pod.metadata.labels,
        ("owner",): lambda pod: pod.metadata.controller,
        ("priority",): lambda pod: pod.spec.priority,
        ("node selector",): lambda pod: pod.spec.node_selector,
        ("tolerations",): lambda pod: pod.spec.tolerations,
        ("volumes",): lambda pod: pod.spec.volumes,
        ("spread rules",): lambda pod: pod.spec.topology_spread_constraints,
    },
}


def check_cut(name, length, whole):
    inventory = read(TEXTS[name][:length])
    for obj in inventory:
        if obj.name.startswith("unlisted-on-") or (obj.kind == "Pod" and whole.find(obj.ref).finished):
            continue
        truth, unknown = whole.find(obj.ref), unknown_of(inventory, obj.ref)
        assert obj.kind == "Node" or obj.spec.node_name == truth.spec.node_name
        for words, reading in READINGS[obj.kind].items():
            assert reading(obj) == reading(truth) or any(word in unknown for word in words), (obj.ref, words, length)


@pytest.mark.parametrize("name", sorted(TEXTS))
def test_a_text_cut_anywhere_gives_the_same_facts_or_says_which_it_lacks(name):
    whole = read(TEXTS[name])
    for length in random.Random(name).sample(range(len(TEXTS[name])), 60):
        check_cut(name, length, whole)


@given(st.integers(1000, 200_000), st.lists(st.integers(10, 300_000), min_size=1, max_size=6))
def test_an_estimate_gives_the_printed_percentages_and_its_range_holds_the_true_size(size, requests):
    shares = [Share("cpu", request, int(request / size * 100)) for request in requests]
    found = estimate("cpu", shares)
    if any(share.percent for share in shares):
        assert found.least <= size <= found.most
        assert [int(request / found.roundest * 100) for request in requests] == [share.percent for share in shares]
    else:
        assert found is None


def test_percentages_that_contradict_each_other_give_no_size():
    assert estimate("cpu", [Share("cpu", 1000, 25), Share("cpu", 1000, 50)]) is None
