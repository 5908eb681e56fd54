"""Run a check on one case, and see whether it asserted anything: a premise may have kept it from doing so."""

import ast
import linecache
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

__tracebackhide__ = True  # pytest shows the check's own lines
LIBRARIES = tuple({sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")})


class Places(NamedTuple):
    """In a source file."""

    asserting: dict[int, int]  # by line, the column of an assert, or of an `if` that can end in a failure
    returning_true: set[int]  # the lines that do so whatever the case is


def require(result: Any) -> None:
    """A check may return its truth, in place of asserting it."""
    if result is None:
        return
    if not _is_truth(result):
        raise TypeError(f"a check must assert, or return True or False, not a {type(result).__name__}")
    if not np.all(result):
        raise AssertionError("it returned False")


def _is_truth(result: Any) -> bool:
    return isinstance(result, bool | np.bool_ | np.ndarray) and np.asarray(result).dtype == bool


def reaches_an_assertion(body: Callable[..., Any], *arguments: Any) -> bool:
    """Call the body, and `require` what it returns."""
    previous, own = sys.gettrace(), getattr(body, "__code__", None)
    reached = own is None or not linecache.getlines(own.co_filename)  # without its source, we cannot tell
    last_line = 0

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal reached, last_line
        code = frame.f_code
        if reached:
            return None
        if event == "call":
            if code is own or _is_the_users(frame):
                return trace
            reached = code.co_name.lstrip("_").startswith("assert")  # as behind evidence.close, or NumPy's
            return None
        reached = event in ("line", "opcode") and _is_asserting(frame)
        last_line = frame.f_lineno if code is own else last_line
        return trace

    sys.settrace(trace)
    try:
        result = body(*arguments)
    finally:
        sys.settrace(previous)
    require(result)
    if own and result is not None and np.size(result):
        return reached or last_line not in _places(own.co_filename).returning_true
    return reached


def _is_the_users(frame: FrameType) -> bool:
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    return package not in ("svml_theory", "proofs_checks") and not frame.f_code.co_filename.startswith(
        LIBRARIES
    )


def _is_asserting(frame: FrameType) -> bool:
    """Whether the next instruction is part of an assertion. Its line may hold the premise too."""
    start = _places(frame.f_code.co_filename).asserting.get(frame.f_lineno)
    frame.f_trace_opcodes = start is not None
    return start is not None and (_positions(frame.f_code)[frame.f_lasti // 2][2] or 0) >= start


@cache
def _positions(code: CodeType) -> list[Any]:
    return list(code.co_positions())


@cache
def _places(file: str) -> Places:
    places = Places({}, set())
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
            if isinstance(node, ast.Assert) and not isinstance(node.test, ast.Tuple | ast.GeneratorExp):
                places.asserting[node.test.lineno] = node.col_offset  # those two are always true
            elif isinstance(node, ast.If) and any(map(_fails, node.body + node.orelse)):
                places.asserting[node.test.lineno] = node.col_offset
            elif isinstance(node, ast.Return) and ast.unparse(node) == "return True":
                places.returning_true.add(node.lineno)
    return places


def _fails(statement: ast.stmt) -> bool:
    return ast.unparse(statement).startswith(("raise AssertionError", "return False"))
