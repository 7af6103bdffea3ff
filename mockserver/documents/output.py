"""The one way in which a file is written: it is replaced only by a whole successor of the same format."""

import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import orjson

from mockserver.errors import MockServerError
from mockserver.unpatched import random_hex

MAX_REPLACED_BYTES = 1024**3


class FileFormat(NamedTuple):
    name: str  # as in "a HAR file"
    recognises: Callable[[bytes], bool]


def json_format(name: str, **types: type) -> FileFormat:
    """The format of a JSON object that has all of these keys, with values of these types."""

    def recognises(content: bytes) -> bool:
        try:
            document = orjson.loads(content.decode("utf-8-sig"))
        except ValueError:
            return False
        return isinstance(document, dict) and all(isinstance(document.get(key), types[key]) for key in types)

    return FileFormat(name, recognises)


class OutputFile:
    """A file that a run will write. Making one checks the path and changes nothing, so make it before the run.

    An existing file must be empty or of the format that it `replaces`. Without a format, the file must be new.
    A device or a pipe, such as `/dev/stdout`, is written to as it is. Every failure is a `MockServerError`.
    """

    def __init__(self, path: Path, replaces: FileFormat | None = None) -> None:
        self.path = path
        self._absolute = path.absolute()  # a test may change the working folder
        self._format = replaces
        try:
            if not _is_stream(self._absolute):
                target = self._checked_target()
                probe = _temporary_in(next(folder for folder in target.parents if folder.exists()))
                probe.touch(exist_ok=False)
                probe.unlink()
        except OSError as error:
            raise self._refusal(error.strerror) from None

    def write(self, content: str | bytes) -> int:
        """Writes text as UTF-8, makes any folders that are missing, and gives the size in bytes."""
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        try:
            if _is_stream(self._absolute):
                _write_stream(self._absolute, data)
            else:
                self._replace(self._checked_target(), data)
        except OSError as error:
            raise self._refusal(error.strerror) from None
        return len(data)

    def _checked_target(self) -> Path:
        """The file itself, behind any symbolic links, if it may be written."""
        target = Path(os.path.realpath(self._absolute))
        if not target.exists():
            return target
        if target.is_dir():
            raise self._refusal("it is a folder; name a file")
        if self._format is None:
            raise self._refusal("it exists; name a new file")
        size = target.stat().st_size
        is_blank = not size and target.suffix != ".py"  # as mktemp leaves it, while an `__init__.py` has a job
        if not is_blank and (size > MAX_REPLACED_BYTES or not self._format.recognises(target.read_bytes())):
            raise self._refusal(f"it exists and is not {self._format.name}; name another file, or delete this one")
        if not os.access(target, os.W_OK):
            raise self._refusal("it is read-only")
        return target

    def _replace(self, target: Path, data: bytes) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = _temporary_in(target.parent)
        try:
            with temporary.open("xb") as file:
                _copy_permissions(target, temporary)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())  # some file systems report a full disk only now
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
        try:
            temporary.replace(target)
        except OSError as error:  # a file that is a mount point, or that another program holds open on Windows
            raise self._refusal(f"{error.strerror}; its new content is in {temporary}") from None

    def _refusal(self, reason: str | None) -> MockServerError:
        return MockServerError(f"cannot write {self.path}: {reason}")


def _temporary_in(folder: Path) -> Path:
    return folder / f".mockserver-{random_hex(8)}.tmp"


def _copy_permissions(old: Path, new: Path) -> None:
    with suppress(OSError):  # there may be no old file, and only root may give a file away
        status = old.stat()
        new.chmod(stat.S_IMODE(status.st_mode))
        if sys.platform != "win32":
            os.chown(new, status.st_uid, status.st_gid)


def _is_stream(path: Path) -> bool:
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)) or _standard_descriptor(path) is not None


def _standard_descriptor(path: Path) -> int | None:
    """Tells whether the path is our standard output or error, which the shell may have sent to a regular file."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if path.is_file() and os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _write_stream(path: Path, data: bytes) -> None:
    descriptor = _standard_descriptor(path)
    sys.stdout.flush()
    with open(descriptor or path, "wb", closefd=descriptor is None) as stream:
        stream.write(data)
