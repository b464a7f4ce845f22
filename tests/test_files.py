import os
import stat

import pytest

from skillgauge import files
from skillgauge.errors import SourceError

posix = pytest.mark.skipif(os.name == "nt", reason="modes and links")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "skill").mkdir()
    (path := tmp_path / "skill" / "SKILL.md").write_bytes(b"mine\r\n")
    return path


def test_what_was_there_is_kept_out_of_the_agents_sight(file, data_folder):
    saved = files.save(file, b"new")
    assert (file.read_bytes(), saved.backup.read_bytes()) == (b"new", b"mine\r\n")
    assert saved.backup.is_relative_to(data_folder) and os.listdir(file.parent) == ["SKILL.md"]
    assert str(saved.backup) in saved.message.render("zh")
    assert files.save(file, b"new").backup is None
    assert files.remove(file).read_bytes() == b"new" and not file.exists()


@posix
def test_mode_and_link_stay_and_what_is_new_is_owner_only(file, tmp_path):
    file.chmod(0o754)
    (link := tmp_path / "link").symlink_to(file)
    backup = files.save(link, b"new").backup
    assert link.is_symlink() and file.read_bytes() == b"new" and mode(file) == 0o754
    assert (mode(backup), mode(backup.parent)) == (0o600, 0o700)
    assert mode(files.save(tmp_path / "report.html", b"x").path) == 0o600


@pytest.mark.parametrize("failing", ["fsync", "replace"])
def test_a_failed_write_changes_nothing(file, data_folder, monkeypatch, failing):
    real, calls = getattr(os, failing), []

    def full_after_the_backup(*arguments):
        calls.append(arguments)
        if len(calls) > 1:
            raise OSError(28, "No space left on device")
        real(*arguments)

    monkeypatch.setattr(os, failing, full_after_the_backup)
    with pytest.raises(SourceError, match=r"SKILL\.md: could not be written: No space"):
        files.save(file, b"new")
    assert file.read_bytes() == b"mine\r\n" and os.listdir(file.parent) == ["SKILL.md"]
    assert not list(data_folder.rglob("*.bak"))


def test_it_refuses_a_changed_file_and_one_that_cannot_be_backed_up(file, data_folder):
    with pytest.raises(SourceError, match="changed meanwhile"):
        files.save(file, b"new", expected=b"mine\n")
    data_folder.write_text("in the way")
    with pytest.raises(SourceError, match="no backup"):
        files.save(file, b"new")
    assert file.read_bytes() == b"mine\r\n"


def test_the_first_backup_and_the_latest_are_kept(file):
    for number in range(30):
        backup = files.save(file, b"%d" % number).backup
    kept = [one.read_bytes() for one in sorted(backup.parent.iterdir())]
    assert len(kept) == files.BACKUPS_OF_A_FILE and (kept[0], kept[-1]) == (b"mine\r\n", b"28")


@posix
def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    files.save(pipe, b"report")
    assert os.read(reader, 100) == b"report" and pipe.is_fifo()
    os.close(reader)
