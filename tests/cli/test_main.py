import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from mockserver.cli import COMMANDS, _parser, main
from tests.support import ROOT

NAMES = [*COMMANDS, "adopt"]


def help_of(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    return capsys.readouterr().out


def test_version(capsys):
    assert main(["--version"]) == 0
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert capsys.readouterr().out == f"mockserver {project['version']}\n"


def test_the_bare_command_lists_the_commands_and_where_to_start(capsys):
    assert main([]) == 0
    listing, start = capsys.readouterr().out.split("where to start:")
    assert re.findall(r"^    (\w+)", listing, re.MULTILINE) == NAMES
    assert "mockserver serve" in start


@pytest.mark.parametrize("command", NAMES)
def test_each_help_ends_in_an_example_that_the_command_takes(command, capsys):
    example = help_of(command, capsys).partition("\nexample:\n")[2]
    program, *words = shlex.split(example.partition(">")[0])
    assert (program, words[0]) == ("mockserver", command)
    _parser(command).parse_args(words)  # it exits on a wrong flag


def test_health_lists_only_the_flags_that_it_uses(capsys):
    flags = set(re.findall(r"--[\w-]+", help_of("health", capsys)))
    assert flags == {"--help", "--host", "--control-port", "--tls-cert", "--quiet"}


@pytest.mark.parametrize("words", [["--help"], ["bundle", ROOT / "fixtures" / "jevalan.yaml"]], ids=["short", "long"])
def test_a_closed_pipe_gives_no_traceback(words):
    reader, writer = os.pipe()
    os.close(reader)
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with open(writer, "wb") as pipe:
        words = [sys.executable, "-m", "mockserver", *words]
        result = subprocess.run(words, stdout=pipe, stderr=subprocess.PIPE, env=variables)
    assert (result.returncode, result.stderr) == (141, b"")
