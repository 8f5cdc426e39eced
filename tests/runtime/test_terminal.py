"""Messages contain no terminal commands, and an interrupt prints no traceback."""

import os
import subprocess
import sys

import pytest

import corpuskit as ck
from corpuskit.cli import run_command

pytestmark = pytest.mark.skipif(os.name != "posix", reason="requires POSIX names and signals")

INTERRUPT_SCRIPT = """
import runpy, signal, sys

class InterruptingFinder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("as an extension module reports an interrupted import")

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, InterruptingFinder())
sys.argv[1:] = ["nearest", "vectors.vec", "word"]
runpy.run_module("corpuskit", run_name="__main__")
"""


@pytest.mark.parametrize("module", ["click", "polars"])
def test_interrupt_during_import_exits_with_130(module):
    command = [sys.executable, "-c", INTERRUPT_SCRIPT.format(module=module)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "")


def test_control_characters_are_escaped_in_messages(tmp_path, capsys):
    path = tmp_path / "\x1b]0;title\x07.vec"
    assert run_command(["nearest", str(path), "he"]) == 1
    ck.Vectors(["he", "she", "he"], [[1, 0], [0, 1], [1, 1]]).save(path)
    (tmp_path / "pairs.csv").write_text("he,she\n")
    arguments = ["debias", str(path), "--bias", str(tmp_path / "pairs.csv")]
    assert run_command([*arguments, "-o", str(tmp_path / "out.vec")]) == 0
    lines = capsys.readouterr().err.splitlines()
    assert all(map(str.isprintable, lines))
    escaped_lines = [line for line in lines if r"\x1b]0;title\x07" in line]
    assert [line.split()[0] for line in escaped_lines] == ["error:", "warning:", "To"]
