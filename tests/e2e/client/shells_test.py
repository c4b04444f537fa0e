"""Completion in zsh and fish. Bash's is in terminal_test.py."""

import pytest
from harness import latte, run
from support import COMPLETIONS

# zsh completes only inside its line editor, so these print what that would be given.
ZSH = """
compdef() { completer=$1 }; compadd() { shift; print -l -- ${(M)@:#$PREFIX*} }; _files() { }
source $1; shift; words=("$@") CURRENT=$# PREFIX=$@[-1]; $completer
"""


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Writes a shell's script, and leaves it no file names to offer."""
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    monkeypatch.setenv("HOME", str(tmp_path))

    def write(shell):
        (tmp_path / shell).write_text(latte("completion", shell).stdout)
        return tmp_path / shell

    return write


@pytest.mark.parametrize(("typed", "offered"), COMPLETIONS)
def test_zsh(script, typed, offered):
    done = run("zsh", "-f", "-c", ZSH, "zsh", script("zsh"), "latte", *typed.split(" "))
    assert (done.stdout.split(), done.stderr) == (offered.split(), "")


@pytest.mark.parametrize(("typed", "offered"), COMPLETIONS)
def test_fish(script, typed, offered):
    press_tab = f"source {script('fish')}; complete -C 'latte {typed}'"
    done = run("fish", "--no-config", "-c", press_tab)
    assert (done.stdout.split(), done.stderr) == (offered.split(), "")
