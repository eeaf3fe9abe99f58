"""Waits for a condition, and explains a wait that fails."""

import inspect
import reprlib
import sys
import textwrap
import time

brief = reprlib.Repr()
brief.maxstring = brief.maxother = 300
brief.maxdict, brief.maxlist = 30, 10


def until(condition, seconds=120, between=lambda: None):
    """Returns the first true value. The limit only keeps a broken test from hanging."""
    __tracebackhide__ = True
    began = time.monotonic()
    while (waited := time.monotonic() - began) < seconds:
        if value := condition():
            return value
        between()
        # A short wait ends promptly, and a long one costs little.
        time.sleep(min(0.01 + waited / 10, 0.1))

    value, calls = call_and_trace(condition)
    if not value:
        lines = [f"gave up after {seconds} s of waiting for:", source_of(condition), *calls]
        raise AssertionError("\n".join([*lines, f"Its last value was {brief.repr(value)}."]))
    return value


def source_of(condition):
    try:
        return textwrap.dedent(inspect.getsource(condition)).rstrip()
    except (OSError, TypeError):
        return repr(condition)


def call_and_trace(condition):
    """Returns its value, and a line for each variable that it uses and each call that it makes.

    Those say why a comparison is false.
    """
    code, lines = getattr(condition, "__code__", None), []

    def on_event(frame, event, value):
        if event != "return":
            return
        if frame.f_code is code:
            shown = {name: one for name, one in frame.f_locals.items() if is_data(one)}
            lines.extend(f"{name} is {brief.repr(one)}" for name, one in shown.items())
        elif frame.f_back.f_code is code and frame.f_code.co_name != "<genexpr>":
            lines.append(f"{frame.f_code.co_name}() returned {brief.repr(value)}")

    sys.setprofile(on_event)
    try:
        return condition(), lines
    finally:
        sys.setprofile(None)


def is_data(value):
    return isinstance(value, int | float | str | bytes | tuple | list | set | dict)
