"""Terminal histories: cut off, filtered, reformatted, and from old releases of kubectl."""

import re
import textwrap

import pytest

from podplan.objects.affinity import Toleration
from podplan.objects.node import Node, Taint
from podplan.objects.pod import Pod
from podplan.sources.text import looks_like_kubectl_text
from tests.sources.text.texts import HERE, TEXTS, documents, read, summaries, unknown_of

TERMINAL, PENDING, NODES = TEXTS["paste-terminal"], TEXTS["paste-pending-pod"], TEXTS["describe-nodes-1.34"]
BUILDER = "Pod/ci/builder-x7k2p"
WIDE = "NAME    READY   STATUS    RESTARTS   AGE   IP         NODE\n"


def test_a_size_is_worked_out_from_percentages_and_said_to_be():
    inventory = read(TERMINAL)
    assert inventory.get(Node, "worker-c").allocatable == {"cpu": "4", "memory": "15Gi", "pods": "110"}
    assert "About 4 CPU and 15Gi memory allocatable on worker-c" in summaries(inventory.assumptions)
    assert "labels, taints" in unknown_of(inventory, "Node/worker-c")
    assert inventory.server_version == "v1.21.9"
    ledger = inventory.get(Pod, "ledger-0", "storage")
    assert (ledger.spec.node_name, ledger.origin.file, ledger.origin.line()) == ("worker-b", "paste.txt", 11)
    assert ledger.spec.containers[0].resources.requests == {"cpu": "1", "memory": "3Gi"}


def test_a_node_without_a_size_is_named_with_the_command_that_fetches_it():
    inventory = read(TERMINAL)
    assert inventory.get(Node, "worker-a").allocatable == {}
    assert [(each.summary, each.remedy) for each in inventory.unknowns if each.subjects == ("Node/worker-a",)] == [
        (
            "The text does not show the size, labels, taints or images of worker-a.",
            "kubectl get nodes worker-a -o yaml",
        ),
        (
            "The text may not show all the pods on worker-a.",
            "kubectl get pods -A -o yaml --field-selector spec.nodeName=worker-a",
        ),
    ]


def test_nodes_that_only_the_schedulers_message_counts_are_unknown():
    assert "counts 3 nodes, and the input shows none" in summaries(read(PENDING).unknowns)


@pytest.mark.parametrize(
    "prompt", ["$ ", "# ", "% ", "", "(env) me@host:~/x$ ", "[root@host ~]# ", "PS C:\\a b> ", "C:\\>", "➜  ~ sudo "]
)
@pytest.mark.parametrize(
    "command", ["kubectl describe node ", "k describe no/", "kubectl.exe --context a describe nodes "]
)
def test_prompts_and_commands(prompt, command):
    text = TERMINAL.replace("ops@bastion:~$ ", prompt).replace("kubectl describe node ", command)
    assert documents(read(text)) == documents(read(TERMINAL))


@pytest.mark.parametrize("name", sorted(TEXTS))
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
        lambda text: re.sub(r"(?<=\S) {3,}", "  ", text),
        lambda text: re.sub(r"(Running|Ready)", "\x1b[32m\\1\x1b[0m", text),
        lambda text: textwrap.indent(text, "    "),
        lambda text: textwrap.indent(text, "    ").lstrip(),
        lambda text: f"Hello,\nNote: it is stuck.\n\n```console\n{text}```\nAny ideas?\n",
    ],
    ids=["crlf", "double-spaced", "no-break", "squeezed", "colour", "indent", "indent-but-first", "fence"],
)
def test_how_a_text_was_saved_makes_no_difference(name, saved):
    text = saved(TEXTS[name])
    assert looks_like_kubectl_text(text)
    assert documents(read(text)) == documents(read(TEXTS[name]))


def test_a_node_survives_the_loss_of_all_indentation():
    assert documents(read(re.sub(r"(?m)^ +", "", NODES))) == documents(read(NODES))


def test_a_pod_without_indentation_has_unknown_requests():
    assert "requests" in unknown_of(read(re.sub(r"(?m)^ +", "", PENDING)), BUILDER)


def test_an_old_kubectl():
    inventory = read(TEXTS["old-kubectl"])
    node, pod = inventory.get(Node, "old-1"), inventory.get(Pod, "db-1", "default")
    assert node.allocatable == {"cpu": "2", "memory": "3944388Ki", "pods": "110"}
    assert node.metadata.labels == {"kubernetes.io/hostname": "old-1", "pool": "general"}
    assert node.spec.taints == (Taint("dedicated", "db", "NoSchedule"), Taint("spot", "", "PreferNoSchedule"))
    assert inventory.get(Pod, "unlisted-on-old-1", "default").spec.containers[0].resources.requests == {"cpu": "100m"}
    assert "all the pods" in unknown_of(inventory, node.ref)
    assert (pod.spec.node_name, pod.metadata.controller.name) == ("", "db")
    assert [each.operator for each in pod.spec.tolerations] == ["", "Exists", "Exists"]
    assert pod.status.conditions[0].message.startswith("No nodes are available")


def test_an_old_kubectl_prints_the_toleration_of_everything_as_nothing():
    text = re.sub(r"Tolerations:.*\n.*\n", "Tolerations:\n", PENDING)
    assert read(text).find(BUILDER).spec.tolerations == (Toleration(operator="Exists"),)


@pytest.mark.parametrize(
    ("old", "new", "missing"),
    [
        ("                 pool=builders\n", "...\n", "node selector"),
        ("    Limits:\n", "    [snip]\n", "requests"),
        ("6Gi", "<redacted>", "requests"),
        ("role=builder", "role=<redacted>", "labels"),
        ("Priority:     0\n", "", "priority"),
    ],
)
def test_a_damaged_section_is_unknown(old, new, missing):
    assert missing not in unknown_of(read(PENDING), BUILDER)
    assert missing in unknown_of(read(PENDING.replace(old, new)), BUILDER)


def test_the_newest_failure_counts():
    older = "  Warning  FailedScheduling   9m   other-scheduler   0/1 nodes are available: 1 Too many pods.\n"
    assert read(PENDING + older).find(BUILDER).status.conditions[0].message.startswith("0/3 nodes")
    newer = read(PENDING + older.replace("9m", "2s")).find(BUILDER)
    assert newer.status.conditions[0].message == "0/1 nodes are available: 1 Too many pods."
    assert newer.spec.scheduler_name == "other-scheduler"


def test_a_pod_without_events_is_not_taken_for_gated():
    inventory = read(PENDING[: PENDING.index("Events:")] + "Events:  <none>\n")
    assert inventory.find(BUILDER).spec.scheduling_gates == ()
    assert "scheduler, scheduling gates" in unknown_of(inventory, BUILDER)


def test_a_running_init_container_of_a_running_pod_is_a_sidecar():
    text = TEXTS["describe-pods-1.34"].replace("State:          Terminated", "State:          Running")
    assert read(text).find("Pod/shop/web-6b7f9c54d8-k2xvw").spec.init_containers[0].restart_policy == "Always"


def test_a_request_of_zero_does_not_become_its_limit():
    shipper = read(TERMINAL.replace("0 (0%)        0 (0%) ", "0 (0%)        1 (25%)")).find("Pod/logging/shipper-d9m2c")
    assert shipper.spec.containers[0].resources.requests["cpu"] == "0"


def test_capacity_does_not_pass_for_allocatable():
    inventory = read(NODES[: NODES.index("Allocatable:")])
    assert inventory.get(Node, "gpu-1").allocatable == {}
    assert "size" in unknown_of(inventory, "Node/gpu-1")
    assert "may not show every node" in summaries(inventory.unknowns)


def test_grep_may_have_dropped_taints():
    text = "$ kubectl describe nodes | grep -E 'Name|Taints'\nName: a\nTaints: x:NoSchedule\nName: b\nTaints: <none>\n"
    inventory = read(text)
    assert inventory.get(Node, "a").spec.taints == (Taint("x", "", "NoSchedule"),)
    assert "taints" in unknown_of(inventory, "Node/a")
    assert "taints" not in unknown_of(inventory, "Node/b")


SPLICED = NODES[: NODES.index("Capacity:")] + "[...]\n" + NODES[NODES.rindex("Capacity:") :]


def test_the_end_of_one_node_is_not_joined_to_the_start_of_another():
    inventory = read(f"$ kubectl describe nodes\n{SPLICED}")
    assert "size" in unknown_of(inventory, "Node/gpu-1")
    assert re.search(r"paste.txt:\d+ is cut off, or does not name its node", summaries(inventory.unknowns))


def test_without_a_command_both_ends_are_assumed_to_be_of_one_node():
    assert "paste.txt:1 on is of one node or pod" in summaries(read(SPLICED).assumptions)


def test_a_running_pod_without_its_node_does_not_pass_for_pending():
    inventory = read("NAME READY STATUS RESTARTS AGE\nweb-1 1/1 Running 2 (3h ago) 5d\nweb-2 0/1 Pending 0 4m\n")
    assert [pod.name for pod in inventory.all(Pod)] == ["web-2"]
    assert "left out" in unknown_of(inventory, "Pod/default/web-1")
    assert "no namespace for web-1 and web-2" in summaries(inventory.assumptions)


def test_rows_need_no_header():
    inventory = read(
        "$ kubectl -n shop get po -o wide | grep web\nweb-1   1/1   Running   0   5d   10.0.0.1   node-a\n"
    )
    assert inventory.get(Pod, "web-1", "shop").spec.node_name == "node-a"
    assert "size" in unknown_of(inventory, "Node/node-a")


def test_a_row_that_breaks_off_makes_up_no_node():
    inventory = read(f"{WIDE}web-1   1/1   Running   0   5d   10.0.0.1   no")
    assert list(inventory) == []
    assert "does not show the node" in unknown_of(inventory, "Pod/default/web-1")


def test_the_later_sighting_of_a_pod_counts():
    row = "web-1   1/1   Running   0   5d   10.0.0.1   {}\n"
    inventory = read(f"{WIDE}{row.format('node-a')}$ kubectl delete pod web-1\n{WIDE}{row.format('node-b')}")
    assert inventory.get(Pod, "web-1", "default").spec.node_name == "node-b"
    assert "the last one counts" in summaries(inventory.assumptions)


@pytest.mark.parametrize("line", ["v1.22.3-gke.1", 'version.Info{Major:"1", Minor:"22", GitVersion:"v1.22.3-gke.1"}'])
def test_the_servers_own_version_beats_the_kubelets(line):
    assert read(TERMINAL, f"Server Version: {line}\n{PENDING}").server_version == "v1.22.3-gke.1"


DEPLOYMENT = "Name: web\nNamespace: shop\nLabels: app=web\nPod Template:\n  Containers:\n  Tolerations: <none>\n"


def test_the_description_of_another_kind_is_skipped_with_a_note():
    inventory = read(DEPLOYMENT + "\n" + PENDING)
    assert inventory.partial == {BUILDER}
    assert inventory.notes[0].startswith("paste.txt:1: skipped")


@pytest.mark.parametrize(
    "text",
    [
        "",
        DEPLOYMENT,
        (HERE / "recorded/cluster.yaml").read_text(),
        "NAME      STATUS   AGE\ndefault   Active   5d\n",
        "NAME   READY   UP-TO-DATE   AVAILABLE   AGE\nweb    2/2     2            2           5d\n",
        "k8s.io/cluster-autoscaler/enabled true\n",
        '$ kubectl describe node a\nError from server (NotFound): nodes "a" not found\n',
        "Run `kubectl describe pod web` and look at it.\nStatus: unclear\n",
    ],
)
def test_other_text_is_not_taken_for_nodes_or_pods(text):
    assert not looks_like_kubectl_text(text)
