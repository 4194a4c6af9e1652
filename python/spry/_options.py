"""Keywords as Spry's options."""

from collections.abc import Iterator, Mapping, Sequence
from ctypes import byref
from itertools import takewhile
from typing import TypeAlias

import numpy as np

from ._library import lib

Option: TypeAlias = "str | float | Sequence[int] | Mapping[str, Option] | None"
Options: TypeAlias = "Mapping[str, Option]"


def _names() -> Iterator[str]:
    option = lib.spry_option()
    for index in range(lib.spry_option_count()):
        lib.spry_option_describe(index, byref(option))
        yield option.name.decode()


# The table has a context's own options first.
CONTEXT_OPTIONS = frozenset(takewhile(lambda name: name != "method", _names()))


def split(options: Options) -> tuple[Options, Options]:
    """Those of a context, and those of a solver. One that is None is left to its default.

    Both get `devices`, with which a context keeps a new matrix off its own GPU.
    """
    given = {name: value for name, value in options.items() if value is not None}
    of_context = {name: given.pop(name) for name in sorted(given.keys() & CONTEXT_OPTIONS)}
    if "devices" in given:
        of_context["devices"] = given["devices"]
    return of_context, given


def words(options: Options, prefix: str = "") -> str:
    """As C takes them. A mapping holds the options of an inner solver."""
    return " ".join(_word(prefix + name, value) for name, value in options.items())


def _word(name: str, value: Option) -> str:
    if value is None:
        return ""
    if isinstance(value, Mapping):
        return words(value, f"{name}.")
    if isinstance(value, list | tuple | range):
        return f"{name}={','.join(map(str, value))}"
    return f"{name}={int(value) if isinstance(value, bool | np.bool_) else value}"
