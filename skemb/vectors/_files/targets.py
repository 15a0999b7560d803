"""Write a file all or nothing, and leave everything about it but its contents as it was."""

import errno
import io
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from xopen import xopen

from skemb.exceptions import InputError
from skemb.vectors._files.streams import Source

# They may stand for a plain file that this process holds open, as after `>> log`.
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


@contextmanager
def writing(target: Source) -> Iterator[IO[bytes]]:
    """A name that ends in .gz, .bz2 or .xz is compressed."""
    if not isinstance(target, str | os.PathLike):
        if isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
            raise InputError(f"Pass a path or a file that is open with 'wb', not {target!r:.80}.")
        yield target
        return
    path = Path(target).expanduser().absolute()
    place = Path(os.path.realpath(path))
    draft = place.with_name(f".{uuid.uuid4().hex}.draft{path.suffix}") if place.name else place
    try:
        if str(path).startswith(_DESCRIPTORS) or (path.exists() and not path.is_file()):
            with path.open("ab") as pipe, xopen(pipe, "wb", threads=0) as file:
                yield file
        else:
            with _replacing(place, draft) as file:
                yield file
    except OSError as error:
        if error.errno is None or str(error.filename) not in map(str, (None, draft, place, path)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(target)) from None


@contextmanager
def _replacing(path: Path, draft: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    draft.touch(0o600 if path.exists() else 0o666, exist_ok=False)  # the old file may be private
    try:
        with xopen(draft, "wb", threads=0) as file:
            yield file
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if not path.exists() or _take_over_rights(draft, path):
            draft.replace(path)
        else:
            shutil.copyfile(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _take_over_rights(draft: Path, path: Path) -> bool:
    """Whether that worked. Only root may give a file to another user."""
    old, new = path.stat(), draft.stat()
    with suppress(OSError):
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.chown(draft, old.st_uid, old.st_gid)
        shutil.copystat(path, draft)  # with any access list
        os.utime(draft)
        return True
    return False
