"""Turns the preprocessed C headers into ctypes, so that no declaration is written twice."""

import ctypes
import re
from collections.abc import Iterator
from typing import Any

EXPORTED = '__attribute__((visibility("default"))) '

PLAIN_TYPES = {
    "void": None,
    "char": ctypes.c_char,
    "int": ctypes.c_int,
    "int32_t": ctypes.c_int32,
    "int64_t": ctypes.c_int64,
    "double": ctypes.c_double,
}


class Header:
    """The constants, structs and functions that some C text declares, by their names in C."""

    def __init__(self, text: str) -> None:
        text = " ".join(re.sub(r"\bconst\b", " ", text).split())
        self.constants: dict[str, int] = {}
        self.types: dict[str, Any] = dict(PLAIN_TYPES)
        for plain, name in re.findall(r"typedef (\w+) (spry_\w+);", text):
            self.types[name] = self.types[plain]
        for kind, body, name in re.findall(r"typedef (enum|struct) {([^}]*)} (spry_\w+);", text):
            self.types[name] = self._enum(body) if kind == "enum" else self._struct(name, body)
        self._prototypes = re.findall(re.escape(EXPORTED) + r"([^(]*?)(\w+)\(([^)]*)\);", text)

    def functions(self) -> Iterator[tuple[str, bool, Any, list[Any]]]:
        """Each one's name, whether it returns a status, and its types of result and arguments."""
        for result, name, parameters in self._prototypes:
            arguments = [self._type(p) for p in parameters.split(",") if p != "void"]
            yield name, result.strip() == "spry_status", self._type(result), arguments

    def _type(self, declaration: str) -> Any:
        """Every pointer but a string is untyped, since it may lead to a GPU's memory."""
        base = declaration.replace("*", " ").split()[0]
        depth = declaration.count("*") + declaration.count("[]")
        if depth == 0:
            return self.types[base]
        return ctypes.c_char_p if (base, depth) == ("char", 1) else ctypes.c_void_p

    def _enum(self, body: str) -> type:
        value = -1
        for name, given in re.findall(r"(\w+)(?: = ([^,]+))?", body):
            value = self.constants[name] = int(given) if given else value + 1
        return ctypes.c_int

    def _struct(self, name: str, body: str) -> type:
        fields = []
        for base, declarators in re.findall(r"(\w+) ([^;]+);", body):
            for stars, field, length in re.findall(r"(\**)(\w+)(?:\[(\d+)\])?", declarators):
                element = self._type(base + stars)
                fields.append((field, element * int(length) if length else element))
        return type(name, (ctypes.Structure,), {"_fields_": fields})
