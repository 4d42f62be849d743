"""The check of includes, which `./dev lint` runs on the real tree."""
import pytest

from conftest import write
from structure.includes import wrong_includes


@pytest.mark.parametrize("file, header, is_wrong", [
    ("builders/stack/a.h", "builders/cmake/b.h", False), ("builders/cmake/a.h", "builders/stack/b.h", True),
    ("builders/llvm/a.h", "builders/halide/b.h", True), ("builders/cmake/a.h", "recipes/spec.h", True),
    ("bisect/search/a.h", "bisect/history/b.h", True), ("src/probe/a.h", "src/run/b.h", True),
    ("src/run/a.h", "recipes/run/b.h", False), ("src/unlisted/a.h", "bisect/base/b.h", True)])
def test_includes_point_one_way(tmp_path, file, header, is_wrong):
    write(tmp_path / file, f'#include "{header}"\n')
    assert bool(list(wrong_includes(tmp_path))) == is_wrong
