"""Spry's exceptions, each of which is also the one that Python or NumPy would raise."""

from numpy.linalg import LinAlgError


class Error(Exception):
    """The base of Spry's exceptions."""


class ArgumentError(Error, ValueError):
    """A size, an index, a value or an option is wrong."""


class FileError(Error, OSError):
    """A file cannot be read, or its content is broken."""


class ZeroPivotError(Error, LinAlgError):
    """A triangular solve or a preconditioner meets a pivot that it cannot use."""


class OutOfMemoryError(Error, MemoryError):
    """The host's or the GPU's memory has run out."""


class DeviceError(Error, RuntimeError):
    """The GPU is missing or busy, or has failed."""
