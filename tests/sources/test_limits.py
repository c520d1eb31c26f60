import gzip
import io
import subprocess
import sys
import tarfile
import zipfile

import pytest

from podplan.objects.errors import InputError
from podplan.sources.files import read_cluster
from podplan.sources.syntax import limits
from tests.sources.samples import as_json, pod, write

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from podplan.objects.errors import InputError
from podplan.sources.files import read_cluster
try:
    read_cluster(sys.argv[1:])
except InputError as error:
    print(error)
"""
MEGABYTE = b"kind: " + b" " * 2**20


def alias_bomb(merge=False):
    lines = ["kind: Pod", "l0: &l0 {a: 1}"]
    for level in range(1, 12):
        aliases = ", ".join([f"*l{level - 1}"] * 9)
        lines.append(f"l{level}: &l{level} " + (f"{{<<: *l{level - 1}, k: [{aliases}]}}" if merge else f"[{aliases}]"))
    return "\n".join(lines)


def zip_bomb():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", MEGABYTE * 70)
    return data.getvalue()


def tar_bomb():
    entry = tarfile.TarInfo("log")
    entry.size = 2**32
    return gzip.compress(entry.tobuf()) + gzip.compress(bytes(2**20)) * 4096


def packed_many_times():
    data = b"kind: Pod"
    for _ in range(9):
        data = gzip.compress(data)
    return data


PAST_A_LIMIT = {
    "flow yaml": (lambda: "kind: " + "[" * 100_000, "levels deep"),
    "block yaml": (lambda: "kind:\n" + "- " * 100_000 + "a", "levels deep"),
    "json": (lambda: '{"kind": ' + "[" * 100_000, "levels deep"),
    "json just past": (lambda: '{"kind": ' + "[" * 201 + "]" * 201 + "}", "levels deep"),
    "large json": (lambda: '{"items": [' + "[" * 2**21, "levels deep"),
    "large yaml": (lambda: "kind: List\nitems:\n" + "- " * 2**20 + "a\n", "levels deep"),
    "aliases": (alias_bomb, "aliases expand"),
    "merges": (lambda: alias_bomb(merge=True), "aliases expand"),
    "gzip": (lambda: gzip.compress(MEGABYTE) * 4096, "times its size"),
    "gzip in gzip": (lambda: gzip.compress(gzip.compress(MEGABYTE) * 4096), "times its size"),
    "zip": (zip_bomb, "times its size"),
    "tar": (tar_bomb, "times its size"),
    "packed many times": (packed_many_times, "packed more than"),
}


def refusal_under_caps(path):
    finished = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True, check=False)
    assert (finished.returncode, finished.stderr) == (0, "")
    return finished.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
class TestUnderCaps:
    @pytest.mark.parametrize("name", PAST_A_LIMIT)
    def test_input_past_a_limit_is_refused(self, tmp_path, name):
        build, words = PAST_A_LIMIT[name]
        assert words in refusal_under_caps(write(tmp_path / "input", build()))

    def test_a_huge_file_is_refused_unread(self, tmp_path):
        with (tmp_path / "huge").open("wb") as file:
            file.truncate(limits.MAX_BYTES + 1)
        assert "larger than 8 GiB" in refusal_under_caps(tmp_path / "huge")

    @pytest.mark.parametrize("filler", [" ", "\n", "{ ", "#", "a@", "{{ a", "- ", "=", "`", "\xa0 "])
    def test_long_runs_do_not_stall_the_patterns(self, tmp_path, filler):
        assert refusal_under_caps(write(tmp_path / "input", f"kind: [\n{filler * 200_000}x\n")) != ""


def test_nesting_up_to_the_limit_is_read(tmp_path):
    deep = "[" * (limits.MAX_NESTING - 1) + "]" * (limits.MAX_NESTING - 1)
    for text in (f"kind: Node\nmetadata: {{name: a}}\nstatus:\ndeep: {deep}", as_json(pod())[:-2] + f', "a": {deep}}}'):
        [found] = read_cluster([write(tmp_path / "deep", text)])
        assert found.origin.line(("kind",)) and found.origin.document()


def test_too_many_members(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_MEMBERS", 2)
    with zipfile.ZipFile(tmp_path / "many", "w") as archive:
        for name in "abc":
            archive.writestr(name, "")
    with pytest.raises(InputError, match="more than 2 files"):
        read_cluster([tmp_path / "many"])
