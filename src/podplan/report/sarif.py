"""SARIF 2.1.0, for code scanning. What is unknown is a result too, so that a gap never looks like a pass."""

import hashlib
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from podplan.diagnosis.causes.catalog import cause_title
from podplan.objects.caveats import Unknown
from podplan.report.model import Finding, Ignored, Result, Source
from podplan.report.wording.findings import finding_in_full, unknown_in_full

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_UNKNOWN = "unknown"


def render_sarif(result: Result) -> bytes:
    verdict = getattr(result, "verdict", None)
    results = [_finding(each) for each in (*result.findings, *result.ignored)]
    results += [_unknown(each, "error" if verdict == "unknown" else "warning") for each in result.unknowns]
    rules = list(dict.fromkeys(each["ruleId"] for each in results))
    for each in results:
        each["ruleIndex"] = rules.index(each["ruleId"])
    assumed = [{"level": "note", "message": _message(f"Assumed: {each.summary}")} for each in result.assumptions]
    run = {
        "tool": {"driver": {"name": "podplan", "version": version("podplan"), "rules": list(map(_rule, rules))}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": assumed}],
        "results": results,
        "properties": {"verdict": verdict, "summary": result.summary, "kubernetesVersion": result.kubernetes_version},
    }
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return msgspec.json.format(msgspec.json.encode(log), indent=2) + b"\n"


def _rule(cause: str) -> Json:
    title = "Something that bears on the answer is missing or not modelled" if cause == _UNKNOWN else cause_title(cause)
    return {"id": cause, "shortDescription": {"text": title}}


def _finding(finding: Finding) -> Json:
    result = {
        "ruleId": finding.cause,
        "level": _LEVELS[finding.severity],
        "message": _message(finding_in_full(finding)),
        "locations": [_location(finding.source, finding.subject)],
        "partialFingerprints": _fingerprints(finding.cause, finding.subject),
        "properties": {"certainty": finding.certainty, "replay": finding.replay},
    }
    if isinstance(finding, Ignored):
        kind = "inSource" if finding.ignored_by == "annotation" else "external"
        result["suppressions"] = [{"kind": kind, "justification": finding.reason}]
    return result


def _unknown(unknown: Unknown, level: str) -> Json:
    return {
        "ruleId": _UNKNOWN,
        "level": level,
        "message": _message(unknown_in_full(unknown)),
        "locations": [_location(None, next(iter(unknown.subjects), _UNKNOWN))],
        "partialFingerprints": _fingerprints(_UNKNOWN, unknown.summary),
    }


def _message(text: str) -> Json:
    """Escape a message. Brackets would make a link of a user's text, and braces a placeholder."""
    for mark in "\\[]":
        text = text.replace(mark, f"\\{mark}")
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _location(source: Source | None, subject: str) -> Json:
    """Locate a result. Code scanning needs a file, so an object without one gets a path made of its name."""
    in_a_file = source is not None and not source.file.startswith("<")
    path = _relative(source.file) if source and in_a_file else f"cluster/{subject}"
    physical: Json = {"artifactLocation": {"uri": quote(path, errors="replace")}}
    physical["region"] = {"startLine": source.line if source and source.line and in_a_file else 1}
    return {"physicalLocation": physical, "logicalLocations": [{"fullyQualifiedName": subject, "kind": "resource"}]}


def _relative(file: str) -> str:
    try:
        return Path(os.path.relpath(file)).as_posix()
    except ValueError:
        return Path(file).name  # It is on another Windows drive.


def _fingerprints(cause: str, subject: str) -> Json:
    """Identify a finding across runs, so that neither a moved line nor a changed number makes a new one."""
    return {"podplan/v1": hashlib.sha256(f"{cause}\n{subject}".encode(errors="replace")).hexdigest()[:32]}
