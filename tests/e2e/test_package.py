"""The .deb, unpacked outside the checkout and used by an ordinary user."""
import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from conftest import Repo, found
from fixtures.product import program
from projects import part, project


@pytest.fixture
def installed():
    build = Path(program()).parents[1]
    if not (build / "CPackConfig.cmake").exists():
        pytest.skip("BISECT is not in its build folder")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        subprocess.run(["cpack", "--config", build / "CPackConfig.cmake", "-B", folder], check=True)
        package, = folder.glob("*.deb")
        assert "libgit2" in subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
        subprocess.run(["dpkg-deb", "--extract", package, folder / "root"], check=True)
        yield folder


def test_the_package(installed):
    share = installed / "root/usr/share"
    assert (share / "bisect/recipes/halide-fft-metal/recipe.toml").exists()
    assert json.loads((share / "bisect/report.schema.json").read_text())["title"] == "bisect report"
    assert r"\-\-pair\-by\-date" in (share / "man/man1/bisect.1").read_text()
    completion = f". {share}/bash-completion/completions/bisect; COMP_WORDS=(bisect track note --is); COMP_CWORD=3"
    assert subprocess.check_output(["bash", "-c", completion + "; _bisect; echo $COMPREPLY"], text=True) == "--issue\n"

    # Under root, the repository is then another user's, and read-only.
    repo = Repo(installed / "repo")
    repo.commit(project())
    culprit = repo.commit({"part0.c": part(0, faults=1)})
    user = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
    output = subprocess.check_output(["bisect", "run", "--json", "-", "--good", "HEAD~", "--bad", "HEAD", "--", "tool"],
                                     cwd=repo.path, **user,
                                     env={"HOME": str(installed), "PATH": f"{installed}/root/usr/bin:/usr/bin:/bin"})
    assert found(json.loads(output)) == [("cause", culprit)]
