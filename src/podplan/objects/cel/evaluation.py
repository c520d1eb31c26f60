"""Evaluates an expression over plain values. The evaluator is large and not on every platform, so it is loaded late."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

# The evaluator stops after 10,000 steps of loops. A value that is bound to a name can double with each `+`, though.
_LONGEST, _MOST_DOUBLINGS = 50_000, 20
_BINDS = re.compile(r"\.(bind|map|optMap)\(")
_COMPILE_ERROR = re.compile(r"<input>:-?\d+:-?\d+: (.*)")
_UNDECLARED = re.compile(r"undeclared reference to '(\w+)")
# Kubernetes has these names, and loops with two variables. The evaluator has neither.
_LACKING = ("authorizer", "format", "ip", "net", "kubernetes", "math", "base64")
_TWO_VARIABLES = re.compile(r"\(\s*\w+\s*,\s*\w+\s*,")
_MISSING_KEY = re.compile(r'NOT_FOUND: Key not found in map : "?(.*?)"?')


class Failed(Exception):
    """The expression ends in an error, as it would in Kubernetes."""


class Undecided(Exception):
    """podplan cannot tell what the expression gives. The message is a clause that says why."""


class _Malformed(Undecided):
    pass


def evaluate(expression: str, variables: Mapping[str, Any]) -> Any:
    """Raises Failed or Undecided. The variables hold JSON values, and what `library.quantity` and `semver` return."""
    program = _compiled(expression, tuple(variables))
    try:
        result = program.eval(data=dict(variables))
        value, failed = result.plain_value(), result.type().name() == "ERROR"
    except RuntimeError as error:
        raise Undecided("it takes too many steps" if "budget" in str(error) else "podplan cannot evaluate it") from None
    if not failed:
        return value
    if missing := _MISSING_KEY.fullmatch(value):
        raise Failed(f"no such key: {missing[1]}")
    code, _, problem = value.partition(": ")
    # A lacking overload may be the evaluator's alone.
    if code == "UNKNOWN" or "Non-CEL" in problem:
        raise Undecided(f"podplan cannot evaluate it ({problem})")
    raise Failed(problem)


def fault_in(expression: str, names: tuple[str, ...]) -> str | None:
    """Say why Kubernetes would not compile the expression with these variables. None if it might."""
    try:
        _compiled(expression, names)
    except Undecided as doubt:
        return str(doubt) if isinstance(doubt, _Malformed) else None
    return None


@lru_cache(maxsize=1024)
def _compiled(expression: str, names: tuple[str, ...]) -> Any:
    doubles = _BINDS.search(expression) and expression.count("+") > _MOST_DOUBLINGS
    if len(expression) > _LONGEST or doubles or re.search(r"\brange\s*\(", expression):
        raise Undecided("it may cost too much")
    try:
        return _environment(names).compile(expression)
    except ImportError:
        raise Undecided("CEL needs the package cel-expr-python") from None
    except RuntimeError as error:
        problems = _COMPILE_ERROR.findall(str(error)) or ["it does not compile"]
    problem = problems[0].removesuffix(" (in container '')")
    name = _UNDECLARED.match(problem)
    is_lacking = name and (name[1] in _LACKING or re.search(rf"\b{name[1]}\s*\(", expression))
    if problem.startswith("Syntax error") or (name and not is_lacking and not _TWO_VARIABLES.search(expression)):
        raise _Malformed(problem[:1].lower() + problem[1:])
    raise Undecided(f"podplan cannot evaluate it ({problem})")


@cache
def _environment(names: tuple[str, ...]) -> Any:
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_bindings, ext_lists, ext_optional, ext_strings

    from podplan.objects.cel.library import FUNCTIONS

    overloads: dict[str, list[Any]] = {}
    for index, (name, types, run) in enumerate(FUNCTIONS):
        *parameters, result = (getattr(cel.Type, each) for each in types.split())
        overload = cel.Overload(f"podplan{index}", result, parameters, is_member=name[0] == ".", impl=run)
        overloads.setdefault(name.lstrip("."), []).append(overload)
    return cel.NewEnv(
        variables=dict.fromkeys(names, cel.Type.DYN),
        extensions=[
            ext_bindings.ExtBindings(),
            ext_lists.ExtLists(),
            ext_optional.ExtOptional(),
            ext_strings.ExtStrings(),
        ],
        functions=[cel.FunctionDecl(name, each) for name, each in overloads.items()],
    )
