"""Files, the command, the example, and the code in the manual."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import io, sparse
from support import assert_close, poisson, random, scattered

import spry

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_files(tmp_path, dtype):
    A, B = scattered(7, 5, dtype), random((7, 2), dtype)
    io.mmwrite(tmp_path / "A.mtx", A)
    sparse.save_npz(tmp_path / "A.npz", A.tocsc())
    for name in "A.mtx", "A.npz":
        assert_close(spry.read(tmp_path / name).to_scipy().toarray(), A.toarray())
        assert spry.read(str(tmp_path / name), dtype=np.complex64).dtype == np.complex64
    for wanted in B, B[:, 0]:
        io.mmwrite(tmp_path / "b.mtx", wanted.reshape(7, -1))
        assert_close(spry.read_array(tmp_path / "b.mtx"), wanted)


def test_a_broken_file_is_refused_with_its_line(tmp_path):
    (tmp_path / "A.mtx").write_text("%%MatrixMarket matrix coordinate real general\n2 2 1\n0 1 1\n")
    with pytest.raises(spry.FileError, match="line 3"):
        spry.read(tmp_path / "A.mtx")


def test_the_command():
    def run(*arguments):
        command = [sys.executable, "-m", "spry", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert spry.__version__ in run("--version").stdout
    assert run("solve", "gen:poisson2d:20", "--maxit", "1").returncode == 1


def test_the_example_agrees_with_beam_theory(capsys):
    pytest.importorskip("skfem")
    runpy.run_path(ROOT / "examples/cantilever.py")["main"](4)
    sag, theory, stiffer = map(float, re.findall(r"\d\.\d+", capsys.readouterr().out))
    assert sag == pytest.approx(theory, rel=0.05) and stiffer == pytest.approx(sag / 2, rel=0.01)


@pytest.mark.parametrize("page", ["README.md", "doc/python.md"])
def test_the_code_in_the_manual(page):
    """Each block gets a system, and must leave its solution in x."""
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    for block in sorted(blocks, key=lambda block: "torch" in block):
        if "torch" in block:
            pytest.importorskip("torch")
        A = sparse.csr_array(sparse.kron(poisson(8), np.eye(2)))
        xyz = np.indices((8, 8)).reshape(2, -1).T
        names = {"spry": spry, "A": A, "b": np.ones(128), "xyz": xyz, "values": A.data}
        exec(block, names)  # noqa: S102
        assert np.allclose(names["A"] @ names["x"].tolist(), names["b"], atol=1e-4)
