"""JUnit XML: a test for the verdict, and one for each finding and unknown. An unknown is an error, never a pass."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from podplan.report.model import Explanation, Finding, Ignored, Result
from podplan.report.wording.findings import finding_in_full, unknown_in_full

# What XML 1.0 cannot hold even escaped, and what could steer a terminal.
_UNFIT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def render_junit(result: Result, *, strict: bool = False) -> bytes:
    """Render the result as one test suite. With `strict`, a warning fails too."""
    suite = Element("testsuite", name=f"podplan {result.kind}")
    if verdict := getattr(result, "verdict", None):
        ending = {"unsafe": "failure", "unknown": "error", "risky": "failure" if strict else None}.get(verdict)
        _add_case(suite, "podplan", "verdict", ending, result.summary, f"{verdict.upper()}  {result.summary}")
    if isinstance(result, Explanation):
        for pod in result.pods:
            ending = None if pod.node or pod.best else "failure"
            _add_case(suite, pod.pod, "has a node", ending, pod.summary, pod.summary)
    for finding in (*result.findings, *result.ignored):
        _add_finding(suite, finding, strict)
    for unknown in result.unknowns:
        _add_case(suite, "unknown", unknown.summary, "error", unknown.summary, unknown_in_full(unknown))
    counts = {"tests": str(len(suite))}
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        counts[attribute] = str(len(suite.findall(f"testcase/{tag}")))
    suite.attrib |= counts
    root = Element("testsuites", counts, name="podplan")
    root.append(suite)
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _add_finding(suite: Element, finding: Finding, strict: bool) -> None:
    fails = finding.severity == "error" or (strict and finding.severity == "warning")
    ending, message = "failure" if fails else None, finding.summary
    if isinstance(finding, Ignored):
        ending, message = "skipped", f"Ignored: {finding.reason}"
    case = _add_case(suite, finding.subject, finding.cause, ending, message, finding_in_full(finding))
    if finding.source:
        case.set("file", _fit(finding.source.file))
        if finding.source.line:
            case.set("line", str(finding.source.line))


def _add_case(suite: Element, group: str, name: str, ending: str | None, message: str, text: str) -> Element:
    case = SubElement(suite, "testcase", classname=_fit(group), name=_fit(name))
    body = SubElement(case, ending, message=_fit(message)) if ending else SubElement(case, "system-out")
    body.text = _fit(text)
    return case


def _fit(text: str) -> str:
    return _UNFIT.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
