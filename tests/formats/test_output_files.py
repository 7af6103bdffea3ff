import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from mockserver.documents.output import OutputFile
from mockserver.errors import MockServerError
from mockserver.har.writing import HAR_FORMAT
from tests.support import posix_only

OLD, NEW = '{"log": {"entries": [1]}}', '{"log": {"entries": [2]}}'


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "usage.har"
    path.write_text(OLD)
    return path


def test_the_check_changes_nothing_and_the_write_makes_the_folders(tmp_path):
    output = OutputFile(tmp_path / "a" / "b" / "usage.har", HAR_FORMAT)
    assert not list(tmp_path.iterdir())
    assert output.write("я\n") == 3
    assert [path.read_bytes() for path in (tmp_path / "a" / "b").iterdir()] == ["я\n".encode()]


@pytest.mark.parametrize("content", [b"", OLD.encode(), b"\xef\xbb\xbf" + OLD.encode() + b"\r\n"])
def test_an_empty_file_or_one_of_the_same_format_is_replaced(old, content):
    old.write_bytes(content)
    OutputFile(old, HAR_FORMAT).write(NEW)
    assert old.read_text() == NEW


@pytest.mark.parametrize("content", [b"def test(): pass\n", b'{"name": "app"}', b'{"log": "debug"}', b"[]", b"\xff"])
def test_a_file_of_another_format_is_refused_before_the_run_and_after_it(old, content):
    output = OutputFile(old, HAR_FORMAT)
    old.write_bytes(content)
    for attempt in (lambda: OutputFile(old, HAR_FORMAT), lambda: output.write(NEW)):
        with pytest.raises(MockServerError, match=r"usage\.har: it exists and is not a HAR file"):
            attempt()
    assert old.read_bytes() == content


def test_a_path_that_cannot_be_a_new_file_is_refused(old):
    for path, reason in [(old, "it exists; name a new"), (old.parent, "it is a folder"), (old / "a", "cannot write")]:
        with pytest.raises(MockServerError, match=reason):
            OutputFile(path)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(old, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(MockServerError if isinstance(failure, OSError) else KeyboardInterrupt):
        OutputFile(old, HAR_FORMAT).write(NEW)
    assert [path.read_text() for path in old.parent.iterdir()] == [OLD]


def test_a_file_that_cannot_be_renamed_over_loses_neither_content(old, monkeypatch):
    def fail(self, target):
        raise OSError(errno.EBUSY, "Device or resource busy")

    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(MockServerError, match="busy; its new content is in ") as refusal:
        OutputFile(old, HAR_FORMAT).write(NEW)
    assert (old.read_text(), Path(str(refusal.value).partition(" is in ")[2]).read_text()) == (OLD, NEW)


@posix_only
def test_a_link_stays_a_link_and_a_private_file_stays_private(old):
    old.chmod(0o600)
    link = old.with_name("link.har")
    link.symlink_to(old.name)
    OutputFile(link, HAR_FORMAT).write(NEW)
    assert (link.is_symlink(), old.read_text(), stat.S_IMODE(old.stat().st_mode)) == (True, NEW, 0o600)


@posix_only
def test_standard_output_is_written_to_in_order_wherever_it_leads(tmp_path):
    program = (
        "import pathlib, mockserver.documents.output as o;"
        "print('a'); o.OutputFile(pathlib.Path('/dev/stdout')).write('b\\n'); print('c')"
    )
    with (tmp_path / "log").open("w") as log:
        subprocess.run([sys.executable, "-c", program], stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "a\nb\nc\n"
    assert subprocess.check_output([sys.executable, "-c", program]) == b"a\nb\nc\n"
