import hashlib
import os
import time

import pytest

from runside.git import queries, working_tree

CONTENT = b"a picture"


def checked_out(home, *names):
    """Return a repository in which each file holds CONTENT, and git has a pointer to that."""
    shop, digest = home.repository(), hashlib.sha256(CONTENT).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 9\n"
    for name in names:
        home.write(shop / name, pointer)
    home.write(shop / ".gitattributes", "*.png filter=lfs\n")
    home.commit(shop, "Add pictures")
    (shop / ".git/lfs").mkdir()
    for name in names:
        home.write(shop / name, CONTENT)
    return shop


@pytest.mark.posix("an executable bit")
def test_a_file_that_holds_what_its_pointer_names_is_not_uncommitted(home):
    changed = ["edited.png", "executable.png", "unfiltered.txt"]
    shop = checked_out(home, "same.png", *changed)
    home.write(shop / "edited.png", CONTENT.upper())
    (shop / "executable.png").chmod(0o755)

    assert list(working_tree.status(str(shop)).paths) == changed
    assert queries.uncommitted(str(shop)) == changed


def test_a_file_is_read_again_only_when_it_has_changed(home, monkeypatch):
    shop = checked_out(home, "logo.png")
    later, file_digest, reads = time.time() + 60, hashlib.file_digest, []
    monkeypatch.setattr(time, "time", lambda: later)
    monkeypatch.setattr(hashlib, "file_digest", lambda *args: reads.append(1) or file_digest(*args))
    assert not working_tree.status(str(shop)).paths
    assert not working_tree.status(str(shop)).paths
    assert len(reads) == 1

    os.utime(home.write(shop / "logo.png", CONTENT.upper()), (0, 0))
    assert list(working_tree.status(str(shop)).paths) == ["logo.png"]
