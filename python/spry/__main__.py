"""The command `spry`, which hands over to the C program."""

import os
import signal
import sys

from ._library import NATIVE, cuda_libraries


def main() -> None:
    """Replaces this process by the program, which then finds the same libraries."""
    folders = [NATIVE, *(library.parent for library in cuda_libraries())]
    inherited = os.environ.get("LD_LIBRARY_PATH")
    os.environ["LD_LIBRARY_PATH"] = ":".join(str(path) for path in [*folders, inherited] if path)
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(NATIVE / "spry", ["spry", *sys.argv[1:]])


if __name__ == "__main__":
    main()
