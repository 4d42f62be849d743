"""The set-up script on a Mac, with stand-ins for what it would run there."""
import subprocess

import pytest

from conftest import write
from fixtures.product import ROOT

BREW = """#!/bin/sh
case $1 in
list) cat "$HOME/installed" ;;
--prefix) echo "/brew${2:+/opt/$2}" ;;
install) shift 2; echo "brew install $*" >>"$HOME/log"; printf '%s\\n' "$@" >>"$HOME/installed" ;;
*) exit 1 ;;
esac
"""


@pytest.fixture
def dev(tmp_path):
    write(tmp_path / "bin/uname", "#!/bin/sh\necho Darwin\n")
    write(tmp_path / "bin/cmake", '#!/bin/sh\necho "cmake $1 $CMAKE_PREFIX_PATH" >>"$HOME/log"\n')
    write(tmp_path / "installed", "cmake\nsqlitecpp\n")
    return lambda *words: subprocess.run([ROOT / "dev", *words], capture_output=True, text=True,
                                         env={"HOME": str(tmp_path), "PATH": f"{tmp_path}/bin:/usr/bin:/bin"})


def test_a_build_installs_what_homebrew_lacks_once(dev, tmp_path):
    write(tmp_path / "bin/brew", BREW)
    assert dev("build").returncode == dev("install").returncode == 0
    install, *rest = (tmp_path / "log").read_text().splitlines()
    assert {"libgit2", "sqlite"} <= set(install.split()) and not {"cmake", "sqlitecpp"} & set(install.split())
    assert rest == ["cmake -S /brew/opt/sqlite:/brew", "cmake --build /brew/opt/sqlite:/brew"]


@pytest.mark.parametrize("command, words", [("build", "needs Homebrew"), ("test", "needs Debian")])
def test_it_says_what_a_mac_cannot_do(dev, command, words):
    result = dev(command)
    assert result.returncode == 1 and words in result.stderr
