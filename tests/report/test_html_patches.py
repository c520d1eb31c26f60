import difflib
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podplan.report.html.patches import shareable
from tests.report.samples import page_of, sample, with_chain

LINES = st.lists(
    st.sampled_from(["a: 1\n", "b: 2\n", "-- c\n", "++ d\n", "@@ -1 +1 @@\n", "\n"]), min_size=1, max_size=20
)


def diff(old, new):
    return "".join(difflib.unified_diff(old, new, "web.yaml", "web.yaml"))


@pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
@given(old=LINES, new=LINES)
def test_a_patch_without_context_makes_the_same_file(tmp_path_factory, old, new):
    folder = tmp_path_factory.mktemp("patch")
    (folder / "web.yaml").write_text("".join(old))
    patch = shareable(diff(old, new))
    assert "\n " not in patch
    subprocess.run(
        ["patch", "-p0", "--batch", "--forward"], input=patch.encode(), cwd=folder, check=True, capture_output=True
    )
    assert (folder / "web.yaml").read_text() == "".join(new)


def test_a_missing_last_line_end_is_kept_only_on_a_changed_line():
    head, mark = "--- f\n+++ f\n", "\\ No newline at end of file\n"
    assert shareable(f"{head}@@ -1,2 +1,2 @@\n-a\n+b\n c\n{mark}") == f"{head}@@ -1,1 +1,1 @@\n-a\n+b\n"
    assert shareable(f"{head}@@ -1 +1 @@\n-a\n{mark}+b\n{mark}") == f"{head}@@ -1,1 +1,1 @@\n-a\n{mark}+b\n{mark}"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("env:\n- name: KEY\n  value: PLANTED\nreplicas: 1\n", "+replicas: 2"),
        ('{"args": ["PLANTED"], "replicas": 1}\n', "The patch is left out"),
    ],
)
def test_a_patch_on_the_page_shows_no_neighbouring_values(text, shown):
    patch = diff(text.splitlines(True), text.replace("1", "2").splitlines(True))
    page = page_of(with_chain(sample.__wrapped__("still"), "text", patch))
    assert "PLANTED" in patch
    assert "PLANTED" not in page
    assert shown in page
