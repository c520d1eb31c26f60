"""Text and warnings by way of the file reader."""

import pytest

from podplan.sources.files import read_cluster
from tests.sources.text.texts import TEXTS, documents, read

MANIFEST = """\
apiVersion: v1
kind: Pod
metadata: {name: builder-x7k2p, namespace: ci}
spec:
  affinity: {nodeAffinity: {}}
  containers:
    - name: build
      image: app
      tolerations: []
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", sorted(TEXTS))
def test_a_saved_text_is_known_by_its_content(tmp_path, name, encoding):
    path = tmp_path / "cluster.yaml"
    path.write_text(TEXTS[name], encoding=encoding, newline="\r\n")
    assert documents(read_cluster([path])) == documents(read(TEXTS[name]))


def test_a_manifest_in_the_same_history_fills_in_and_is_checked(tmp_path):
    path = tmp_path / "history.txt"
    path.write_text(f"$ cat pod.yaml\n{MANIFEST}{TEXTS['paste-pending-pod']}")
    inventory = read_cluster([path])
    pod = inventory.find("Pod/ci/builder-x7k2p")
    assert (pod.origin.line(), pod.spec.node_selector["pool"]) == (12, "builders")
    assert pod.spec.affinity is not None
    assert any(note.startswith(f"{path}:10: spec.containers[0].tolerations:") for note in inventory.notes)
