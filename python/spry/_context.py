"""Contexts, and the handles that live in them. A context serves one thread at a time."""

import os
import threading
from collections import deque
from collections.abc import Callable
from ctypes import byref, c_void_p
from typing import TypeAlias

from ._library import lib
from ._options import Options, words

Destructor: TypeAlias = Callable[[int | None], None]


class Context:
    """Every call into C on its objects holds `lock`.

    It works on CUDA's legacy default stream, as CuPy and PyTorch do unless they are told otherwise,
    so that the usual call has no streams to order.
    """

    def __init__(self, options: str) -> None:
        self.pointer = c_void_p()
        self.lock = threading.RLock()
        self.garbage: deque[tuple[Destructor, int | None]] = deque()
        self._destroy = lib.spry_context_destroy  # `lib` may go first at exit
        lib.spry_context_create_on_stream(options.encode(), None, byref(self.pointer))
        self.backend: str = lib.spry_context_backend(self.pointer).decode()
        self.options = f"{os.environ.get('SPRY_OPTIONS', '')} {options}"

    def __del__(self) -> None:
        self.sweep()
        self._destroy(self.pointer)

    def sweep(self) -> None:
        """Destroys what has been collected, unless another thread is at work and will do so."""
        is_held: list[bool] = []
        try:
            is_held += map(self.lock.acquire, [False])  # in one step, which Ctrl-C cannot split
            while is_held[0] and self.garbage:
                destroy, address = self.garbage.popleft()
                destroy(address)
        finally:
            if is_held == [True]:
                self.lock.release()

    def make(
        self, create: Callable[..., None], destroy: Destructor, *arguments: object
    ) -> "Handle":
        """Calls a function of C's whose last argument receives a handle."""
        handle = Handle()
        handle.context, handle.destroy = self, destroy
        with self.lock:
            create(*arguments, byref(handle))
        self.sweep()
        return handle

    def make_matrix(self, create: Callable[..., None], *arguments: object) -> "Handle":
        return self.make(create, lib.spry_mat_destroy, *arguments)


class Handle(c_void_p):
    """Owns an object of C's. Any thread may collect it, and never waits for a solve to do so."""

    context: Context
    destroy: Destructor

    def __del__(self) -> None:
        if self.value:
            self.context.garbage.append((self.destroy, self.value))
            self.context.sweep()


class _Contexts(threading.local):
    """Each thread has its own, so that threads can solve side by side."""

    def __init__(self) -> None:
        self.by_options: dict[tuple[str | None, str], Context] = {}


_contexts = _Contexts()


def context_for(options: Options, gpu: int | None = None) -> Context:
    """This thread's context with these options, by default on the GPU that holds the data."""
    text = words({"device": gpu, **options} if gpu else options)
    key = os.environ.get("SPRY_OPTIONS"), text
    if key not in _contexts.by_options:
        _contexts.by_options[key] = Context(text)
    return _contexts.by_options[key]
