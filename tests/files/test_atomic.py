import mmap
import os
import signal
import stat
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from pcadesk import InputError
from pcadesk.files.atomic import atomic_folder, atomic_write, refuse_overwriting, write_bytes

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links and signals")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "work.bin"
    path.write_bytes(b"old")
    return path


def run_beside(path, script):
    """Run a script in a process of its own, in the folder of `path`."""
    start = "import os, resource; from pcadesk.files.atomic import *\n"
    command = [sys.executable, "-c", start + script]
    return subprocess.run(command, cwd=path.parent, capture_output=True, text=True)


def test_the_new_file_appears_only_at_the_end(old):
    with atomic_write(old) as file:
        file.write(b"new")
        file.flush()
        assert old.read_bytes() == b"old"
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"new", [old])


def test_an_interruption_leaves_the_old_file_and_nothing_else(old):
    with pytest.raises(KeyboardInterrupt), atomic_write(old) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])


def test_a_disk_that_is_found_full_at_the_last_moment_is_named(old, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match=r"work.bin: the disk is full"):
        write_bytes(old, b"new")
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])


@posix
def test_a_write_that_the_system_stops_midway_leaves_the_old_file(old):
    script = (
        "resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)); write_bytes('work.bin', bytes(999))"
    )
    assert "InputError: Cannot write work.bin: file too large." in run_beside(old, script).stderr
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])


@posix
def test_a_kill_midway_leaves_the_old_file(old):
    script = "with atomic_write('work.bin') as f: f.write(bytes(99999)); os.kill(os.getpid(), 9)"
    assert run_beside(old, script).returncode == -signal.SIGKILL
    assert old.read_bytes() == b"old"
    assert [path for path in old.parent.iterdir() if not path.name.startswith(".")] == [old]


@posix
@pytest.mark.parametrize(
    ("folder_mode", "file_mode", "cause"),
    [(0o555, 0o666, "permission denied"), (0o777, 0o444, "it is read-only")],
)
def test_a_read_only_folder_or_file_is_named(folder_mode, file_mode, cause):
    # Root may write anywhere, so the script gives that up, in a folder that anyone can reach.
    script = "os.geteuid() or os.setuid(65534); write_bytes('work.bin', b'new')"
    with tempfile.TemporaryDirectory() as folder:
        old = Path(folder, "work.bin")
        old.write_bytes(b"old")
        old.chmod(file_mode)
        old.parent.chmod(folder_mode)
        assert f"InputError: Cannot write work.bin: {cause}." in run_beside(old, script).stderr
        assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])


def test_a_path_that_cannot_be_a_file_is_named(tmp_path):
    with pytest.raises(InputError, match="its folder does not exist"):
        write_bytes(tmp_path / "gone/a.bin", b"new")
    with pytest.raises(InputError, match="it is a folder"):
        write_bytes(tmp_path, b"new")


@posix
def test_permissions_and_links_survive(old):
    old.chmod(0o640)
    link = old.with_name("link")
    link.symlink_to(old)
    write_bytes(link, b"new")
    assert link.is_symlink() and old.read_bytes() == b"new"
    assert stat.S_IMODE(old.stat().st_mode) == 0o640


@posix
def test_a_new_file_has_the_usual_permissions_whatever_the_length_of_its_name(old):
    new = old.with_name("n" * 255)
    write_bytes(new, b"new")
    assert new.stat().st_mode == old.stat().st_mode


@posix
def test_an_input_is_known_under_any_name(old):
    old.with_name("soft").symlink_to(old)
    old.with_name("hard").hardlink_to(old)
    for name in ("soft", "hard", f"../{old.parent.name}/work.bin"):
        with pytest.raises(InputError, match="one of the inputs"):
            refuse_overwriting(old.parent / name, [old.with_name("gone"), old])
    refuse_overwriting(old.with_name("new"), [old.with_name("gone"), old])


def test_a_folder_gains_its_files_together_and_keeps_the_others(old):
    old.with_name("other").write_bytes(b"other")
    with atomic_folder(old.parent) as draft:
        (draft / "work.bin").write_bytes(b"old")
        (draft / "more").write_bytes(b"more")
        assert not old.with_name("more").exists()
    contents = {path.name: path.read_bytes() for path in old.parent.iterdir()}
    assert contents == {"work.bin": b"old", "more": b"more", "other": b"other"}


def test_a_different_file_of_the_same_name_stops_all_of_a_folders_files(old):
    with pytest.raises(InputError, match=r"work\.bin already"), atomic_folder(old.parent) as draft:
        (draft / "a").write_bytes(b"new")
        (draft / "work.bin").write_bytes(b"new")
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


@pytest.mark.parametrize("is_mapped", [False, True])
def test_a_file_in_use_is_replaced_or_else_named_and_kept(tmp_path, is_mapped):
    path = tmp_path / "work.bin"
    path.write_bytes(b"old")
    with ExitStack() as held:
        file = held.enter_context(path.open("rb"))
        if is_mapped:
            held.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            file.close()
        if sys.platform == "win32":
            held.enter_context(pytest.raises(InputError, match="bin: it is open in a program"))
        write_bytes(path, b"new")
    assert path.read_bytes() == (b"old" if sys.platform == "win32" else b"new")
    assert list(tmp_path.iterdir()) == [path]
