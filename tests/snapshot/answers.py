"""Runs podplan on a case, on its snapshot and on its anonymized snapshot."""

import difflib
import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout

from podplan.cli.main import main
from podplan.objects.kinds import kind_named
from tests.recorded import write_inputs

# Sentences list names in their order, and the numbers beside them are in other fields too.
SENTENCES = {"summary", "detail", "effects", "problems", "remedy", "source", "notes"}
IN_ORDER_OF_NAMES = {"assumptions", "scaleUps", "differences", "reasons", "removedNodes"}


def run(*words):
    """Exit code, stdout and stderr."""
    out, err = io.TextIOWrapper(io.BytesIO()), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main([str(word) for word in words])
    return code, out.buffer.getvalue().decode(), err.getvalue()


def answer(*words):
    _, out, err = run(*words, "--fixes", "none", "--jobs", "1", "-o", "json")
    assert out, err
    return json.loads(out)


def take(path, *words):
    code, _, err = run("snapshot", *words, "-O", path)
    assert code == 0, err
    return path


def write_list(path, objects):
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    return path


def inputs_of(case, folder):
    words = [word for pair in write_inputs(case, folder).items() for word in pair]
    words += ["--complete", "--kube-version", case["kubernetesVersion"]]
    for field, option in (("podStartup", "--pod-startup"), ("podShutdown", "--pod-shutdown"), ("now", "--now")):
        words += [option, case[field]] if field in case else []
    return words


def assert_same_answers(command, inputs, folder):
    original = answer(*command, *inputs)
    plain = answer(*command, "--from", take(folder / "plain.yaml", *inputs))
    _assert_equal(_without_places(plain), _without_places(original))

    hidden = take(folder / "hidden.json", *inputs, "--anonymize", "--names", folder / "names.json")
    originals = json.loads((folder / "names.json").read_text())
    tokens = {real: token for token, real in reversed(originals.items())}
    renamed = answer(*(_with_tokens(word, tokens) for word in command), "--from", hidden)
    _assert_equal(_facts(renamed, originals), _facts(original, {}))


def _assert_equal(ours, wanted):
    lines = (json.dumps(each, indent=1, sort_keys=True).splitlines() for each in (wanted, ours))
    assert ours == wanted, "\n".join(difflib.unified_diff(*lines, lineterm=""))


def _with_tokens(word, tokens):
    if word in ("drain", "apply", "scale", "rollout", "restart") or word.startswith("-") or word.isdigit():
        return word
    return re.sub(r"[^/=]+", lambda part: part[0] if kind_named(part[0]) else tokens.get(part[0], part[0]), word)


def _without_places(result):
    findings = [finding | {"source": None} for finding in result["findings"]]
    return result | {"findings": findings, "assumptions": sorted(result["assumptions"], key=str)}


def _facts(value, originals, field=""):
    if isinstance(value, dict):
        facts = {_restored(key, originals): _facts(item, originals, key) for key, item in value.items()}
        return {key: item for key, item in facts.items() if key not in SENTENCES} | {
            "notes": len(value.get("notes", ()))
        }
    if isinstance(value, list):
        facts = [_facts(item, originals, field) for item in value]
        return sorted(facts, key=str) if field in IN_ORDER_OF_NAMES else facts
    if not isinstance(value, str):
        return value
    # The hash of a new ReplicaSet, and the suffix of a new pod, are made up from the names.
    text = re.sub(r"-[0-9a-f]{8}\b(?![-0-9a-f]{20})", "-HASH", _restored(value, originals))
    return sorted(re.split(r"[:,.] |\.$", text)) if field == "message" else text


def _restored(text, originals):
    token = r"(?:[\w.-]+/)?key[0-9]+|[A-Za-z]+[0-9]{3,}(?:\.example)?"

    def real(match):
        prefix = re.match(r"(?:requests|limits)\.", match[0])
        rest = match[0].removeprefix(prefix[0]) if prefix else match[0]
        return (prefix[0] if prefix else "") + originals.get(rest.removesuffix(".example"), rest)

    return re.sub(token, real, text) if originals else text
