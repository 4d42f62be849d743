"""However the private checkout came to a revision, it equals a fresh clone."""
import os
import random
import subprocess

import pytest

from fixtures.history import HistoryWriter, git

NAMES = ("-a.txt", "b.txt", "é [*]", "d", "d/c.txt", "d/e", "d/e/f.txt")
RULES = ("*.txt eol=crlf", "*.txt -text", "c.txt ident", "* text=auto eol=crlf", "e/** eol=crlf")


def files_of(folder):
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if name.parts[0] != ".git" and (path.is_symlink() or path.is_file()):
            found[str(name)] = os.readlink(path) if path.is_symlink() else (path.read_bytes(), os.access(path, os.X_OK))
    return found


def random_history(repo, rng):
    with HistoryWriter(repo) as history:
        history.commit("Start", {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n"})
        for n in range(15):
            history.commit(f"Change {n}", {"n": str(n)})
            for name in rng.sample(NAMES, 3):
                mode = rng.choice(("100644", "100644", "100755", "120000", None))
                history.add(name, mode and (rng.choice(NAMES) if mode == "120000" else f"$Id$\n{n}\n"), mode)
            if rng.random() < 0.4:
                history.add(rng.choice(("", "d/")) + ".gitattributes", rng.choice((*RULES, None)))
    return git(repo, "rev-list", "main").split()


@pytest.mark.parametrize("seed", range(4))
def test_random_moves(bisect, tmp_path, seed):
    rng, repo = random.Random(seed), tmp_path / "repo"
    commits = random_history(repo, rng)
    for move in range(8):
        good, bad = rng.sample(commits, 2)
        assert bisect("check", "--fresh", "--repo", repo, "--good", good, "--bad", bad,
                      "--builder", rng.choice(("cmake", "none")), "--", "true")["outcome"] == "checked"
        source, = bisect.home.glob("workspaces/*/source")
        fresh = tmp_path / str(move)
        subprocess.run(["git", "clone", "-q", "--no-checkout", repo, fresh], check=True)
        git(fresh, "checkout", "-q", git(source, "rev-parse", "HEAD"))
        assert files_of(source) == files_of(fresh)
