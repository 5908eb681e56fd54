"""Results are written whole or not at all, and nothing of the user's is lost."""

import os
from pathlib import Path

import pytest

from svml_theory._files import check_targets, csv_bytes, write_all


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.csv").write_text("old")
    return tmp_path / "old.csv"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_text_that_a_spreadsheet_would_run_gains_an_apostrophe():
    assert csv_bytes(["=h"], [["+a", "-b", "@c", "d=", -1.5]]) == b"'=h\n'+a,'-b,'@c,d=,-1.5\n"


def test_an_input_is_never_a_target_even_through_a_link(old, tmp_path):
    (tmp_path / "link.csv").symlink_to(old)
    with pytest.raises(ValueError, match="is an input"):
        check_targets([tmp_path / "link.csv"], [old])


def test_if_one_output_has_no_place_none_is_touched(old, tmp_path):
    with pytest.raises(ValueError, match="cannot be written"):
        write_all({old: b"new", tmp_path / "missing" / "other.csv": b"new"})
    assert contents(tmp_path) == {"old.csv": "old"}


@pytest.mark.parametrize("fault", [PermissionError(13, "open in a spreadsheet"), KeyboardInterrupt()])
def test_if_the_last_move_fails_the_earlier_ones_are_undone(fault, old, tmp_path, monkeypatch):
    replace = Path.replace

    def replace_but_the_last(draft, place):
        if place.name == "last.csv":
            raise fault
        return replace(draft, place)

    monkeypatch.setattr(Path, "replace", replace_but_the_last)
    with pytest.raises((OSError, KeyboardInterrupt)):
        write_all({old: b"new", tmp_path / "fresh.csv": b"new", tmp_path / "last.csv": b"new"})
    assert contents(tmp_path) == {"old.csv": "old"}


@pytest.mark.parametrize("after", ["old.csv", "fresh.csv", "last.csv"])
def test_ctrl_c_just_after_a_move_undoes_that_one_too(after, old, tmp_path, monkeypatch):
    replace, pending = Path.replace, {after}

    def replace_and_stop(draft, place):
        replace(draft, place)
        if place.name in pending:
            pending.clear()
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", replace_and_stop)
    with pytest.raises(KeyboardInterrupt):
        write_all({old: b"new", tmp_path / "fresh.csv": b"new", tmp_path / "last.csv": b"new"})
    assert contents(tmp_path) == {"old.csv": "old"}


def test_an_output_is_made_in_its_own_folder_whose_permissions_windows_gives_it(tmp_path, monkeypatch):
    replace, folders = Path.replace, []
    monkeypatch.setattr(Path, "replace", lambda draft, to: folders.append(draft.parent) or replace(draft, to))
    write_all({tmp_path / "fresh.csv": b"new"})
    assert folders == [tmp_path.resolve()]


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_a_new_one_gets_the_usual(mode, old, tmp_path):
    usual = old.stat().st_mode
    old.chmod(mode)
    write_all({old: b"new", tmp_path / "fresh.csv": b"new"})
    assert contents(tmp_path) == {"old.csv": "new", "fresh.csv": "new"}
    assert (old.stat().st_mode & 0o777, (tmp_path / "fresh.csv").stat().st_mode) == (mode, usual)


def test_a_read_only_file_is_not_replaced(old, tmp_path):
    old.chmod(0o444)
    with pytest.raises(ValueError, match="read-only"):
        write_all({tmp_path / "fresh.csv": b"new", old: b"new"})
    assert contents(tmp_path) == {"old.csv": "old"}
