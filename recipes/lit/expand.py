"""Has lit expand a test's RUN: lines, and say whether the test applies. Nothing of the test is run.

    expand.py TEXT_OF_THE_TEST PATH_OF_THE_TEST SUITE_CONFIG_OR_NOTHING [TOOL=PATH...]

A suite's own configuration is read as lit reads it, and its own format takes the test up to where a shell would start.
What a build would have told them comes from the tools, and without any, from a toolchain that has everything.
Each line of the answer is a word, a tab and a text.
"""
import contextlib
import importlib
import inspect
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Optional

# lit treats these as paths, and bisect's own marks take their place afterwards.
FOLDER, NAME, TOOLS, HEADERS = "/BISECTFOLDER", "BISECTNAME", "/BISECTTOOLS", "/BISECTHEADERS"
BACK_ENDS = ("AArch64 AMDGPU ARC ARM AVR BPF CSKY DirectX Hexagon Lanai LoongArch M68k Mips MSP430 NVPTX PowerPC "
             "RISCV Sparc SPIRV SystemZ VE WebAssembly X86 XCore Xtensa")
# What LLVM's, Clang's and LLD's suites would add for a test that has been taken out of them.
USUAL_FEATURES = ("backtrace can-execute crash-recovery default_triple llvm-64-bits object-emission ppc "
                  "staticanalyzer thread_support wasm")
USUAL_SUBSTITUTIONS = [("%llc_dwarf", "llc"), ("%lli", "lli"), (r"%analyze\b", "-analyzer-constraints=range")]
# The header comes in a package of its own, which need not be installed.
AS_PACKAGED = "#define LLVM_ENABLE_ZLIB 1"


@dataclass
class Build:
    triple: str = platform.machine() + ("-apple-darwin" if sys.platform == "darwin" else "-unknown-linux-gnu")
    back_ends: str = BACK_ENDS
    assertions: bool = True
    version: str = ""
    settings: str = ""  # llvm-config.h


def output_of(*command: str) -> str:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace").stdout


def build_of(tools: dict[str, str]) -> Build:
    if "llvm-config" in tools:
        answers = output_of(tools["llvm-config"], "--host-target", "--targets-built", "--assertion-mode", "--version",
                            "--includedir").splitlines()
        if len(answers) == 5:
            header = Path(answers[4], "llvm/Config/llvm-config.h")
            return Build(answers[0], answers[1], answers[2] == "ON", answers[3],
                         header.read_text() if header.is_file() else AS_PACKAGED)
    said = next((output_of(tools[name], "--version") for name in ("opt", "llc", "FileCheck") if name in tools), "")
    return Build(assertions="with assertions" in said or "LLVM version" not in said)


def import_lit(test: Path) -> Any:
    """The one that comes with the test's revision, or else the newest that is installed."""
    releases = sorted(Path("/usr/lib").glob("llvm-[0-9][0-9]"), reverse=True)
    installed = (release / folder for release in releases for folder in ("utils/lit", "build/utils/lit"))
    own = (parent / folder for parent in test.parents for folder in ("llvm/utils/lit", "utils/lit"))
    sys.path[:0] = [str(folder) for folder in (*own, *installed) if (folder / "lit/llvm/config.py").is_file()][:1]
    for part in ("LitConfig", "Test", "TestingConfig", "TestRunner", "discovery", "formats", "llvm.subst"):
        importlib.import_module("lit." + part)
    return sys.modules["lit"]


def stand_in_for_tools(lit: Any, build: Build) -> None:
    """A revision is built with only the tools that the test needs, so lit must neither look for any nor run one."""
    answers = {"--assertion-mode": "ON" if build.assertions else "OFF", "--targets-built": build.back_ends,
               "-version": "with assertions" * build.assertions}

    class Process(subprocess.Popen):  # type: ignore[type-arg]
        def __init__(self, args: Any, *more: Any, **options: Any) -> None:
            if isinstance(args, list) and str(args[0]).startswith(TOOLS):
                args = ["printf", r"%s\n", *(answers.get(word, "") for word in args[1:])]
            super().__init__(args, *more, **options)

    setattr(subprocess, "Popen", Process)
    helper = lit.llvm.config.LLVMConfig
    helper.use_llvm_tool = lambda _, name, *__, **___: f"{TOOLS}/{name}"
    helper.get_clang_builtin_include_dir = lambda *_: HEADERS
    lit.llvm.subst.FindTool.resolve = lambda tool, *_: f"{TOOLS}/{tool.name}"


def site_settings(build: Build) -> dict[str, Any]:
    return {"host_triple": build.triple, "target_triple": build.triple, "llvm_host_triple": build.triple,
            "host_arch": platform.machine(), "host_os": platform.system(), "targets_to_build": build.back_ends,
            "native_target": "X86" if platform.machine() == "x86_64" else "AArch64", "sizeof_void_p": 8,
            "enable_assertions": build.assertions, "enable_threads": True, "enable_backtrace": True,
            "have_zlib": "define LLVM_ENABLE_ZLIB 1" in build.settings, "clang_staticanalyzer": True,
            "have_zstd": "define LLVM_ENABLE_ZSTD 1" in build.settings, "python_executable": sys.executable,
            "host_cc": "cc", "host_cxx": "c++", "llvm_target_triple": build.triple, "llvm_polly_link_into_tools": "ON",
            "llvm_shlib_ext": ".dylib" if sys.platform == "darwin" else ".so"}


class Site:
    """What CMake knows, by the name of a variable or of a setting of lit's. Any other option of the build is off."""

    def __init__(self, build: Build, project: Path, scratch: Path):
        self.known, self.project = site_settings(build), project
        self.places = {"_tools_dir": TOOLS, "_obj_root": scratch, "_obj_dir": scratch, "_binary_dir": scratch,
                       "_src_root": project, "_src_dir": project, "_source_dir": project}

    def setting(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name.startswith(("llvm_src", "llvm_source")) and (self.project.parent / "llvm").is_dir():
            return str(self.project.parent / "llvm")
        place = next((str(place) for ending, place in self.places.items() if name.endswith(ending)), "")
        return self.known.get(name, place)

    def fill_in(self, template: str) -> str:
        def value_of(variable: "re.Match[str]") -> str:
            before = template[template.rfind("\n", 0, variable.start()) + 1:variable.start()]
            is_quoted = before.count('"') % 2 or before.count("'") % 2
            return str(self.setting(variable[1].lower()) or ("" if is_quoted else 0))

        return re.sub(r"@(\w+)@", value_of, template)


def site_config(lit: Any, options: Any, site: Site, suite: Optional[Path]) -> Any:
    """As if CMake had written lit.site.cfg.py from the suite's template, which may add substitutions of its own."""
    lit.TestingConfig.TestingConfig.__getattr__ = lambda _, name: site.setting(name)
    config = lit.TestingConfig.TestingConfig.fromdefaults(options)
    # A template ends by starting the suite's configuration, which must wait until the settings are complete.
    initialize = lit.llvm.initialize
    lit.llvm.initialize = options.load_config = lambda *_: None
    for template in suite.parent.glob("lit.site.cfg*.in") if suite else ():
        # One that cannot do with these values has still made its settings up to there.
        with contextlib.suppress(Exception, SystemExit):
            exec(site.fill_in(template.read_text()), {"config": config, "lit_config": options, "lit": lit, "os": os,
                                                      "sys": sys, "path": str, "__file__": str(template)})
    del options.load_config
    vars(config).update({name: site.setting(name) for name in vars(config) if site.setting(name) != ""})
    initialize(options, config)
    return config


def configure_alone(lit: Any, config: Any, build: Build) -> None:
    for use in ("use_default_substitutions", "use_clang", "use_lld"):
        getattr(lit.llvm.llvm_config, use)()
    # Outside Clang's suite there is no harm in calling it by its name.
    config.substitutions = [pair for pair in config.substitutions if "***" not in pair[1]]
    config.substitutions += [("%target_triple", build.triple), *USUAL_SUBSTITUTIONS]
    names = build.back_ends.lower().split()
    config.available_features |= {*USUAL_FEATURES.split(), *names, *(name + "-registered-target" for name in names),
                                  *["asserts"] * build.assertions,
                                  *(feature for feature, program in (("ptxas", "ptxas"), ("spirv-tools", "spirv-val"))
                                    if shutil.which(program))}


def lit_options(lit: Any) -> Any:
    """Each release of lit has added or dropped an argument."""
    given = {"progname": "lit", "path": [], "quiet": True, "valgrindArgs": [], "params": {},
             "diagnostic_level": "error"}
    parameters = inspect.signature(lit.LitConfig.LitConfig).parameters
    return lit.LitConfig.LitConfig(**{name: given.get(name, False) for name, parameter in parameters.items()
                                      if parameter.default is parameter.empty})


def with_marks(line: str) -> str:
    line = re.sub(r"^\s*%dbg\([^)]*\)\s*", "", line)
    # lit has taken the start of a longer name for one of its own.
    line = re.sub(f"{FOLDER}/{NAME}(?=[A-Za-z_])", "%s", re.sub(f"{FOLDER}(?=[A-Za-z_])", "%p", line))
    line = re.sub(rf"(^|\||&&|\bnot|--crash)(\s*){TOOLS}/", r"\1\2", line)
    for path, mark in ((FOLDER, "{scratch}"), (FOLDER[1:], "{scratch}"), (NAME, "{test-file}"),
                       (TOOLS + "/", "{toolchain}/bin/"), (HEADERS, "{builtin-headers}")):
        line = line.replace(path, mark)
    return line


def lines_for_shell(lit: Any, options: Any, test: Any, script: list[Any]) -> list[str]:
    runner = lit.TestRunner
    lines: list[str] = []

    def take_lines(_test: Any, _options: Any, _is_external: bool, expanded: list[str], *_: Any) -> Any:
        lines.extend(expanded)
        return lit.Test.Result(lit.Test.PASS)

    runner.parseIntegratedTestScript = lambda *_, **__: script
    runner._runShTest = take_lines
    test.getSourcePath = test.getExecPath = lambda: f"{FOLDER}/{NAME}"
    # A percent sign that was written as %% must not be taken for a substitution afterwards. A test may also be older
    # than the installed lit, which has dropped %T.
    usual = runner.getDefaultSubstitutions
    runner.getDefaultSubstitutions = lambda *given, **named: [*usual(*given, **named), ("%T", f"{FOLDER}/Output"),
                                                              ("#_MARKER_#", "\x01")]
    test_format = test.config.test_format
    if not isinstance(test_format, lit.formats.ShTest):
        test_format = lit.formats.ShTest()
    # lit then writes as shell text what its own shell would have done by itself.
    test_format.execute_external = True
    test.config.unsupported = False
    test_format.execute(test, options)
    return lines


def expand(lit: Any, options: Any, test: Any, text: str) -> Iterator[tuple[str, str]]:
    runner = lit.TestRunner
    test.getSourcePath = lambda: text
    script = runner.parseIntegratedTestScript(test)
    if test.config.unsupported:
        yield "unsupported", "its suite does not support this toolchain or machine"
    elif not isinstance(script, list) and script.code is lit.Test.UNSUPPORTED:
        yield "unsupported", script.output
    test.getMissingRequiredFeatures = test.getUnsupportedFeatures = list
    script = runner.parseIntegratedTestScript(test)
    if not isinstance(script, list):
        sys.exit(script.output)
    for line in lines_for_shell(lit, options, test, script):
        yield "line", with_marks(line)


def answer(text: str, path: Path, suite: Optional[Path], build: Build, scratch: Path) -> Iterator[tuple[str, str]]:
    lit = import_lit(path)
    stand_in_for_tools(lit, build)
    options = lit_options(lit)
    root = suite.parent if suite else path.parent
    (scratch / "test").mkdir()
    config = site_config(lit, options, Site(build, root.parent, scratch), suite)
    before = dict(config.environment)
    config.substitutions.append(("%llvm-version-major", build.version.partition(".")[0] or "0"))
    if suite:
        config.load_from_path(str(suite), options)
    else:
        configure_alone(lit, config, build)
    tests = lit.Test.TestSuite("tests", str(root), str(scratch), config)
    inside = path.relative_to(root).parts
    if suite:
        config = lit.discovery.getLocalConfig(tests, inside[:-1], options, {})
    variables = [f"{name}={shlex.quote(value)}" for name, value in config.environment.items()
                 if value != before.get(name, os.environ.get(name)) and not re.search("PATH$|CAML", name)]
    if variables:
        yield "line", "export " + " ".join(variables)
    yield from expand(lit, options, lit.Test.Test(tests, inside, config), text)


def main(text: str, path: str, suite: str, *tools: str) -> None:
    answers = sys.stdout.buffer
    sys.stdout = sys.stderr  # configurations print
    build = build_of(dict(tool.split("=", 1) for tool in tools))
    with tempfile.TemporaryDirectory() as scratch:
        for word, said in answer(text, Path(path), Path(suite) if suite else None, build, Path(scratch)):
            answers.write(os.fsencode(word + "\t" + said.replace("\n", " ") + "\n"))


if __name__ == "__main__":
    main(*sys.argv[1:])
