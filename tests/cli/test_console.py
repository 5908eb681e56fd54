"""The commands work on any console, and a reader that leaves early is not a failed check."""

import io
import os
import subprocess
import sys

import pytest

from svml_theory._cli import main, svml


@pytest.fixture(params=["cp1252", "cp437"])
def printed(request, monkeypatch):
    """Run a command on a console of a narrow encoding: its exit status, and all that it printed."""

    def run(*arguments):
        console = io.TextIOWrapper(io.BytesIO(), request.param, write_through=True)
        monkeypatch.setattr(sys, "stdout", console)
        monkeypatch.setattr(sys, "stderr", console)
        return main(list(arguments)), console.buffer.getvalue().decode(request.param)

    return run


@pytest.mark.parametrize("command", svml.commands)
def test_help(command, printed):
    status, text = printed(command, "--help")
    assert status == 0 and "Example" in text


def test_a_name_that_the_console_cannot_show(printed, tmp_path):
    (tmp_path / "a.csv").write_text("φ,角\n0,1\n1,0\n2,2\n", encoding="utf-8")
    status, text = printed("fit", str(tmp_path / "a.csv"))
    assert status == 0 and "\\u89d2" in text


@pytest.mark.skipif(os.name != "posix", reason="Windows has no EPIPE")
@pytest.mark.parametrize("arguments", [["fit", "--help"], [], ["fit", "missing.csv"]])
def test_a_closed_pipe_has_the_shells_usual_status(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    code = "import sys; from svml_theory._cli import main; sys.exit(main())"
    status = subprocess.call([sys.executable, "-c", code, *arguments], stdout=writer, stderr=writer)
    os.close(writer)
    assert status == 141
