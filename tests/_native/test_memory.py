import psutil
import pytest

from skemb._native import memory


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"memory.max": "5000\n"}, 5000),
        ("0::/job/step", {"job/memory.max": "3000\n", "job/step/memory.max": "max\n"}, 3000),
        ("0::/job/step", {"job/memory.max": "3000\n", "job/step/memory.max": "2000\n"}, 2000),
        ("4:memory:/job\n3:cpu:/\n0::/", {"memory/job/memory.limit_in_bytes": "1000\n"}, 1000),
        # A container sees its own group at the top, under the name that it has outside.
        ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "4000\n"}, 4000),
        ("0::/job", {"other/memory.max": "1\n"}, None),
        (None, {}, None),
    ],
)
def test_the_lowest_limit_above_this_process_counts(
    membership, files, expected, tmp_path, monkeypatch
):
    for name, text in (files | ({"cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.memory_limit() == (expected or psutil.virtual_memory().total)
