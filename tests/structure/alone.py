"""Each file compiles alone. In the unity build it could lean on what another file has included or defined.

Reading headers is most of the work, so the sets of them that many files have in common are precompiled. A file is
given only a set that it includes in full anyway, and so no missing include is hidden.
"""
import json
import os
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from structure.includes import sources

Headers = frozenset[str]  # each with its quotes or brackets

# The system's own headers are left out, because they often stand under an #if.
INCLUDE = re.compile(r'^#include ("[^"]+"|<\w+>|<(?:fmt|re2|nlohmann|CLI)/.+>)', re.MULTILINE)
# The time to read each, where an ordinary header takes 1.
COSTLY = {"<nlohmann/json.hpp>": 25, "<CLI/App.hpp>": 25, "<CLI/CLI.hpp>": 25, "<fmt/format.h>": 5, "<filesystem>": 5}


@cache
def includes(root: Path, path: Path) -> Headers:
    """Direct and indirect ones."""
    direct = INCLUDE.findall((root / path).read_text())
    return frozenset(direct).union(*(includes(root, Path(name[1:-1])) for name in direct if name.startswith('"')))


@cache
def cost(headers: Headers) -> int:
    return sum(COSTLY.get(name, 1) for name in headers)


def sets_to_precompile(wanted: dict[Path, Headers]) -> dict[Path, Headers]:
    """Adds the set that saves most, for as long as it saves more than three readings of itself."""
    pairs = {frozenset((one, other)) for headers in wanted.values() for one in headers
             for other in headers.intersection(COSTLY) | {one}}
    common = {frozenset.intersection(*(headers for headers in wanted.values() if pair <= headers)) for pair in pairs}
    users = {shared: [path for path in wanted if shared <= wanted[path]] for shared in sorted(common, key=sorted)}
    chosen: dict[Path, Headers] = dict.fromkeys(wanted, frozenset())

    def saving(shared: Headers) -> int:
        return sum(max(0, cost(shared) - cost(chosen[path])) for path in users[shared]) - 3 * cost(shared)

    while saving(best := max(users, key=saving)) > 0:
        chosen.update({path: best for path in users[best] if cost(best) > cost(chosen[path])})
    return chosen


def errors_alone(root: Path, build: Path) -> list[str]:
    commands = json.loads((build / "compile_commands.json").read_text())
    # The program's own entry point links every layer, so its flags do for all files.
    command, = (entry["command"] for entry in commands if "/bisect.dir/" in entry["file"])
    compiler = ["clang++", *shlex.split(command[:command.index(" -o ")])[1:], "-fdelayed-template-parsing", "-w"]
    chosen = sets_to_precompile({path: includes(root, path) for path in sources(root)})

    def is_checked_with_its_source(header: Path) -> bool:
        """It comes first there, after none of the project's headers but those that it includes itself."""
        source = header.with_suffix(".cpp")
        return (source in chosen and (root / source).read_text().startswith(f'#include "{header}"')
                and all(name.startswith("<") for name in chosen[source] - includes(root, header)))

    def errors_of(*arguments: str | Path) -> str:
        result = subprocess.run([*compiler, *arguments], cwd=root, capture_output=True, text=True)
        return "" if result.returncode == 0 else result.stderr or "The compiler was killed."

    def check_users_of(shared: Headers) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            header, output = Path(folder, "shared.h"), Path(folder, "shared.pch")
            header.write_text("".join(f"#include {name}\n" for name in sorted(shared)))
            # If this fails, the files go without it, and say why.
            has_failed = errors_of("-fpch-instantiate-templates", "-x", "c++-header", header, "-o", output)
            flags = [] if has_failed else ["-include-pch", str(output)]
            return [f"{path} does not compile alone:\n{errors}" for path in files if chosen[path] == shared
                    and (errors := errors_of(*flags, "-fsyntax-only", "-x", "c++", path))]

    files = [path for path in chosen if not is_checked_with_its_source(path)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return sorted(sum(pool.map(check_users_of, {chosen[path] for path in files}), []))
