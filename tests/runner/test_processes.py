"""The command keeps its terminal, gets our signals, and leaves no process behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from mockserver.runner.processes import Launcher
from tests.support import posix_only

pytestmark = posix_only

RUN = [sys.executable, "-m", "mockserver", "run", "--"]


def is_alive(pid):
    try:
        return b") Z " not in Path(f"/proc/{int(pid)}/stat").read_bytes()
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a daemon that leaves the process group is not found")
def test_no_process_is_left(monkeypatch, capfd):
    monkeypatch.setattr("mockserver.runner.processes.GRACE_SECONDS", 0.2)
    script = """
        (sleep 600 & echo $!)
        env -i sleep 600 & echo $!
        setsid sh -c 'sleep 600 & echo $!'
        trap '' TERM; sleep 600 & echo $!
    """
    assert Launcher(["sh", "-c", script]).run({}) == 0
    assert [is_alive(pid) for pid in capfd.readouterr().out.split()] == [False] * 4


def test_the_command_does_not_outlive_us_when_we_are_killed():
    until_we_wait = 'trap ok=1 USR1; until [ "$ok" ]; do kill -USR1 $PPID; sleep 0.01; done; trap "" USR1'
    words = [*RUN, "sh", "-c", f"{until_we_wait}; sleep 600 & echo started; wait"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"started\n"
        process.kill()
        assert process.stdout.read() == b""  # it ends once no process holds the pipe


def test_a_captured_run_is_ended_at_its_deadline(tmp_path):
    with (tmp_path / "output").open("wb") as output:
        assert Launcher(["sleep", "600"]).run_captured({}, output, 0.05) is None
        assert Launcher(["sh", "-c", "cat; echo $NAME >&2; exit 3"]).run_captured({"NAME": "x"}, output, 600) == 3
    assert (tmp_path / "output").read_text() == "x\n"


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_a_signal_reaches_the_command(name):
    number = getattr(signal, f"SIG{name}")
    before = signal.signal(number, signal.SIG_DFL)  # a job in the background inherits an ignored SIGINT
    launcher = Launcher(["sh", "-c", f"trap 'exit 42' {name}; kill -{name} $PPID; while :; do sleep 0.01; done"])
    try:
        with launcher.forwarding_signals():
            assert launcher.run({}) == 42
        assert (launcher.interrupt, signal.getsignal(number)) == (number, signal.SIG_DFL)
    finally:
        signal.signal(number, before)


def test_under_a_shell_the_command_reads_the_terminal_and_meets_ctrl_z_and_ctrl_c(tmp_path):
    (tmp_path / "ask.sh").write_text('echo ready; read a; echo "got $a"; read b; echo "got $b"; read c')
    job = f'{" ".join(RUN)} sh ask.sh; echo "stopped $?"; fg; echo "ended $?"; read c; echo "shell got $c"'
    ours, theirs = os.openpty()
    words = ["setsid", "--ctty", "env", "--default-signal", "bash", "--norc", "-mc", f"trap : INT; {job}"]
    with subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs, cwd=tmp_path), open(ours, "rb") as screen:
        os.close(theirs)
        for awaited, keys in [
            ("ready", "one\n"),
            ("got one", "\x1a"),
            ("stopped 148", "two\n"),
            ("got two", "\x03"),
            ("ended 130", "three\n"),
            ("shell got three", ""),
        ]:
            assert any(awaited.encode() in line for line in screen)
            os.write(ours, keys.encode())
