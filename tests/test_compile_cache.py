"""A cache that was filled while an image was built serves the image's containers."""

import errno
import os
import runpy
import tempfile

import pytest
from numba import config
from numba.core.caching import IndexDataCacheFile

from skemb._native.jit import kernel


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    config.reload_config()
    path = tmp_path / "doubling.py"
    path.write_text("def double(x):\n    return 2 * x\n")
    yield path
    monkeypatch.undo()
    config.reload_config()


def start(source, variant=""):
    """The kernel as a new process would have it."""
    return kernel(runpy.run_path(str(source), run_name=__name__)["double"], variant)


def compiles(function, number=1):
    assert function(number) == 2 * number
    return bool(function.stats.cache_misses)


def make_read_only(monkeypatch, folder):
    """Permissions would not stop root, so this refuses the file that numba tests a folder with."""
    temporary_file = tempfile.TemporaryFile

    def refuse(*args, dir, **kwargs):
        if dir.startswith(str(folder)):
            raise OSError(errno.EROFS, "Read-only file system")
        return temporary_file(*args, dir=dir, **kwargs)

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)


def test_the_cache_outlasts_rounded_times(source):
    assert compiles(start(source))
    os.utime(source, (1_700_000_000, 1_700_000_000))
    assert not compiles(start(source))


def test_a_read_only_cache_is_read(source, monkeypatch):
    assert compiles(start(source))
    make_read_only(monkeypatch, config.CACHE_DIR)
    assert not compiles(start(source))


def test_other_types_than_a_read_only_cache_has_are_compiled(source, monkeypatch):
    assert compiles(start(source))
    make_read_only(monkeypatch, config.CACHE_DIR)
    assert compiles(start(source), 0.5)


def test_a_kernel_that_a_read_only_cache_lacks_is_cached_elsewhere(source, monkeypatch):
    assert compiles(start(source))
    make_read_only(monkeypatch, config.CACHE_DIR)
    assert compiles(start(source, "other"))
    assert not compiles(start(source, "other"))


@pytest.mark.parametrize(("step", "code"), [("load", errno.EACCES), ("save", errno.ENOSPC)])
def test_a_file_that_cannot_be_used_fails_no_call(source, monkeypatch, step, code):
    def fail(*args):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(IndexDataCacheFile, step, fail)
    assert compiles(start(source))
