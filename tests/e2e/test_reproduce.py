"""What stands under Reproduce is pasted into a shell, by someone who has only the report and a clone."""
import json
import os
import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from conftest import found, llvm
from projects import part, project
from test_sharing import render


def scripts_of(bisect):
    return [token.content for token in MarkdownIt().parse(render(bisect, 1, "markdown")) if token.info == "sh"]


def script_of(bisect):
    script, = scripts_of(bisect)
    return script


@pytest.fixture
def paste(repo, tmp_path):
    def run(script, shell="sh"):
        clone = tmp_path / "their clone"
        if not clone.exists():
            subprocess.run(["git", "clone", "-q", repo.path, clone], check=True, capture_output=True)
        result = subprocess.run([shell, "-c", script], cwd=clone, capture_output=True, text=True, errors="replace",
                                env={"PATH": os.environ["PATH"], "TMPDIR": str(tmp_path)}, stdin=subprocess.DEVNULL)
        assert subprocess.check_output(["git", "status", "--porcelain"], cwd=clone) == b""
        return result
    return run


def assert_tells_them_apart(bisect, paste, bad, good, words=""):
    script = script_of(bisect)
    for path in bisect.cwd.rglob("*"):
        if path.is_file():
            path.unlink()
    failed = paste(script)
    assert failed.returncode not in (0, 126, 127) and words in failed.stdout + failed.stderr, script
    passed = paste(script.replace(f"\nrev={bad}\n", f"\nrev={good}\n"), "bash")
    assert passed.returncode == 0, script + passed.stderr


def test_from_the_html_alone(repo, bisect, browser, paste):
    files = project()
    files["main.c"] = files["main.c"].replace("faults < 1", "faults < LIMIT")
    good, bad = repo.commit(files), repo.commit({"part1.c": part(1, faults=1)})
    bisect.env["CFLAGS"] = "-DLIMIT=1"
    bisect.file("in/a <b>.k", "\n\t&amp; `x` $y\nEND_OF_FILE\n")
    bisect("run", *repo.ends(), "--validate", "grep -q '&amp; `x`' 'in/a <b>.k'", "--", "build/bin/tool", "in/a <b>.k")
    browser.open(bisect.file("report.html", render(bisect, 1, "html")))
    browser.tab_to("git checkout")
    assert browser.ask("document.activeElement.innerText") + "\n" == script_of(bisect)
    assert script_of(bisect) in render(bisect, 1, "text")
    assert_tells_them_apart(bisect, paste, bad, good, "Assertion")


CRASH = "echo LLVM ERROR: boom >&2; kill -ABRT $$"
# The compiler at the good and the bad commit, the recipe, and what the pasted text must print as it fails.
RECIPES = {
    "a validator of what it prints": ("echo 1", "echo 2", 'command = "kc"\nvalidate = "grep -qx 1"', ""),
    "a crash early in a pipeline": ("true", CRASH, 'command = "kc 2>&1 | cat"', "boom"),
    "a reader that stops early": ("seq 99999", "echo 0", 'command = "kc | grep -q 1"', ""),
    "an expected failure": ("exit 1", CRASH, '[[step]]\ncommand = "kc"\nexpect = "failure"', "boom"),
    "an expected crash": (CRASH, "true", '[[step]]\ncommand = "kc"\nexpect = "crash"', ""),
    "an expected output": ("echo \"it's 1  \"; echo", "echo 2", 'command = "kc"\nexpected_output = "it\'s 1"', "> 2"),
    "its own variables": ("true", 'test "$A" != "b c"', 'command = "kc"\n[env]\nA = "b c"', ""),
    "the user's variables": ("true", 'test "$1" != 3', "command = 'kc \"$LEVEL\"'", ""),
    "a count of tokens": ("true", 'test "$MAX_TOKEN" != 3', 'command = "MAX_TOKEN=3 kc"', ""),
    "one cell, after a step for all": (
        "cat made", "cat made && test $1 != 2",
        '[matrix]\nn = [1, 2]\n[[step]]\nonce = true\ncommand = "touch made"\n[[step]]\ncommand = "kc {n}"', ""),
    "another folder": ("echo 1 >$2; cat $2", "echo 2 >$2; cat $2",
                       'command = "mkdir -p d && cd d && kc -o x"\nexpected_output = "1"', "> 2"),
    "an output's folder": ("touch $2", "touch $2 && false", 'command = "kc -o out/x"', ""),
}


@pytest.mark.parametrize("before, after, recipe, words", RECIPES.values(), ids=RECIPES)
def test_it_does_what_the_recipe_did(repo, bisect, paste, before, after, recipe, words):
    good, bad = (repo.commit({"bin/kc": f"#!/bin/sh\n{body}\n"}) for body in (before, after))
    bisect.env["LEVEL"] = "3"
    assert found(bisect("run", *repo.ends(), "--builder", "none", bisect.file("r.toml", recipe))) == [("cause", bad)]
    assert_tells_them_apart(bisect, paste, bad, good, words)


def test_a_fix_with_a_script_a_build_command_and_a_patch(repo, bisect, paste):
    bad, good = (repo.commit({"kc.in": f"#!/bin/sh\nexit {status}\n", "make.sh": "exit 1\n"}) for status in (1, 0))
    (repo.path / "make.sh").write_text('install -D kc.in "$BISECT_PREFIX/bin/kc"\n')
    patch = bisect.file("mend.patch", repo.git("diff") + "\n")
    report = bisect("run", *repo.ends(good=1, bad=0), "--build-command", "sh make.sh", "--carry", patch,
                    "--script", bisect.file("t.sh", '#!/bin/sh\ntest -n "$BISECT_REVISION" && kc\n'))
    assert report["findings"][0]["revision"] == good
    own = "BISECT_BUILD_COMMAND='sh make.sh'; "
    assert_tells_them_apart(bisect, lambda script, *shell: paste(own + script, *shell), bad, good)


def test_on_releases_with_a_versioned_name_and_lits_folder(bisect, paste):
    test = bisect.file("v.c", "// RUN: clang-14 %s -o %t && %t\nint main(void) { return __clang_major__ == 15; }\n")
    assert found(bisect("run", *llvm(14, 15), "--good", 14, "--bad", 15, test))
    assert_tells_them_apart(bisect, paste, "15.0.6", "14.0.6")
    assert "llvm-99" in paste(script_of(bisect).replace("llvm-15", "llvm-99")).stderr


def test_the_tests_own_program_must_build_and_the_shell_stays_as_it_was(repo, bisect, paste):
    repo.commit({"CMakeLists.txt": "project(p C)\nadd_subdirectory(sub)\nadd_executable(other other.c)\n",
                 "sub/CMakeLists.txt": "add_executable(tool tool.c)\n", "other.c": "does not compile",
                 "sub/tool.c": "int main(void) { return 0; }"})
    bad = repo.commit({"sub/tool.c": "int main(void) { return 7; }"})
    bisect("run", *repo.ends(), "--until", "narrowed", "--", "echo the test runs && tool")
    script = script_of(bisect)
    broken = script.replace(bad, repo.commit({"sub/tool.c": "nor does this"}))
    shell = '"$PWD $PATH $rev"'
    result = paste(f'was={shell}\n{script}echo ended $?\n{broken}echo ended $?\n[ "$was" = {shell} ]')
    assert result.returncode == 0
    assert re.findall(r"(?m)^the test runs|^ended \d+", result.stdout) == ["the test runs", "ended 7", "ended 1"]


def test_each_finding_has_its_own(repo, bisect, by_state, paste):
    commits = repo.states("gbbg")
    bisect("run", *repo.ends(bad=1), "--find", "both", *by_state[:3], "./tool.sh")
    scripts = scripts_of(bisect)
    assert [re.findall(r"(?m)^rev=(.*)", script) for script in scripts] == [[commits[1]], [commits[2]]]
    assert paste("".join(scripts)).stderr.count("ran out of registers") == 2
    assert re.findall(r'<section [^>]*id="(.*?)"', render(bisect, 1, "html")) == [
        f"finding-{commits[n][:12]}{part}" for part in ("", "-reproduce") for n in (1, 3)]


def test_what_suits_only_this_machine_is_not_exported(repo, bisect, paste):
    repo.commit({"bin/kc": "#!/bin/sh\n"})
    repo.commit({"bin/kc": '#!/bin/sh\necho "$1,$CC,$CPATH,$CFLAGS,$ASAN_OPTIONS"; false\n'})
    bisect.env.update(CC="cc", CPATH="/opt/a", SDK="/opt/b", ASAN_OPTIONS="a=1",
                      CFLAGS="-isystem /opt/c -DN=1 -I/opt/d")
    bisect("run", *repo.ends(), "--builder", "none", "--", 'kc "$SDK"')
    script = script_of(bisect)
    assert "/opt" not in script and "SDK" in paste(script).stderr
    assert paste("export SDK=mine\n" + script).stdout == "mine,,,-DN=1,a=1\n"


@pytest.mark.parametrize("metric, least, most", [("wall", 0.3, 60), ("cpu", 0, 0.29), ("max-rss", 2e7, 4e7),
                                                 ("size:out", 3, 3), ("n", 3, 3)])
def test_its_last_line_is_the_metric_of_all_cells(bisect, toolchains, metric, least, most):
    work = {"wall": "sleep 0.$1", "cpu": "sleep 0.$1", "max-rss": "dd if=/dev/zero bs=20M count=1 2>&1 | wc -c"}
    releases = toolchains(f"{work.get(metric, 'true')}; head -c $1 /dev/zero > out; echo n=9; echo n = $1")
    recipe = bisect.file("r.toml", 'command = "kc {n}"\nvalidate = "grep -q n=9"\n[matrix]\nn = [1, 2]\n')
    line = bisect("check", *releases, "--metric", metric, recipe)["recipes"][0]["reproduce"]
    result = subprocess.run(["sh", "-c", line], cwd=bisect.cwd, capture_output=True, text=True, check=True,
                            env={"PATH": f"{bisect.cwd.parent}/r0/bin:{os.environ['PATH']}", "TMPDIR": bisect.cwd})
    assert least <= float(result.stdout.split()[-1]) <= most and result.stderr.endswith(f"{metric} = ")


def test_a_scripts_metric(repo, bisect, paste):
    repo.commit({"value": "n=10\n"})
    repo.commit({"value": "n=25\n"})
    script = bisect.file("t.sh", "#!/bin/sh\ncat value\n")
    bisect("run", *repo.ends(), "--builder", "none", "--metric", "n", "--script", script)
    script.unlink()
    assert paste(script_of(bisect)).stdout == "n=25\n25\n" and "which was 25" in render(bisect, 1, "text")


def test_a_metric_is_shown_for_the_revisions_own_tool(bisect, paste):
    bisect.file("v.c", "#if __clang_major__ == 15\nchar big[9000] = {1};\n#endif\n")
    bisect("run", *llvm(14, 15), "--good", 14, "--bad", 15, "--metric", "size:v.o", "--", "clang-14", "-c", "v.c")
    assert int(paste(script_of(bisect)).stdout) > 9000


def test_a_home_folder_inside_a_word_is_the_readers_own(repo, bisect, paste):
    bad = [repo.commit({"bin/kc": f'#!/bin/sh\necho "$@"; {end}\n'}) for end in ("true", "false")][1]
    bisect.env["HOME"] = "/srv/me"
    report = bisect("run", *repo.ends(), "--builder", "none", "--", "kc", "-I/srv/me/a", "-DB=/srv/me/b c")
    assert found(report) == [("cause", bad)] and "/srv/me" not in json.dumps(report)
    assert paste("HOME=/far && " + script_of(bisect)).stdout == "-I/far/a -DB=/far/b c\n"


def test_verify_puts_the_readers_home_into_every_step(repo, bisect, worker, by_state):
    bad = repo.states("gb")[1]
    bisect.env["HOME"], worker.env["HOME"] = "/srv/me", "/far"
    log = worker.cwd / "log"
    bisect.file("recipe.toml", f"""[[step]]
command = ["sh", "-c", 'echo "$0 $WHERE" >> {log}', "/srv/me/a"]
once = true
[[step]]
command = "./tool.sh"
[env]
WHERE = "/srv/me/b"
""")
    report = bisect("run", *repo.ends(), "--builder", "none", "recipe.toml")
    again = worker("verify", worker.file("r.json", json.dumps(report)), "--repo", repo.path, "--yes", "--writable", ".")
    assert found(again) == [("cause", bad)] and set(log.read_text().splitlines()) == {"/far/a /far/b"}


def test_what_may_be_a_secret_in_a_variable_or_a_command_is_kept_back(repo, bisect, by_state):
    repo.states("gb")
    bisect.env.update(DEPLOY_KEY="sesame", ENDPOINT="sesame0123456789abcdef", LEVEL="-O2")
    report = bisect("run", *repo.ends(), "--builder", "none", "--",
                    "API_KEY=sesame,2 ./tool.sh --token=sesame\\$ $DEPLOY_KEY $ENDPOINT $LEVEL")
    assert "sesame" not in json.dumps(report)
    assert "Set DEPLOY_KEY yourself" in render(bisect, 1, "text") and "export LEVEL=-O2" in bisect.stdout


def test_a_secret_that_was_printed_is_gone_for_a_reader_without_the_variable(repo, bisect, by_state):
    repo.states("gb")
    bisect.env["MY_TOKEN"] = "sesame-2000"
    bisect("run", *repo.ends(), "--builder", "none", bisect.file("r.toml", """
        command = 'echo "LLVM ERROR: $MY_TOKEN $DB_PASSWORD" >&2; grep -q g state'
        env.DB_PASSWORD = "sesame-3000"
        """))
    del bisect.env["MY_TOKEN"]
    assert "sesame" not in render(bisect, 1, "json") and "LLVM ERROR: *** ***" in bisect.stdout
    assert "Set DB_PASSWORD yourself" in render(bisect, 1, "text")


def test_a_script_finds_what_lay_beside_it(repo, bisect, paste):
    bad = repo.states("gb")[1]
    bisect.file("lib.sh", "check() { grep -q g state || exit 7; }\n")
    script = bisect.file("t.sh", '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\ncheck\n')
    bisect("run", *repo.ends(), "--builder", "none", "--script", script)
    assert "First put lib.sh" in render(bisect, 1, "text")
    assert paste(script_of(bisect).replace('"$start"/lib.sh', str(bisect.cwd / "lib.sh"))).returncode == 7
    assert bisect.raw("report", "--output", "r.md") == 0
    assert found(bisect("verify", "r.md", "--repo", repo.path, "--yes")) == [("cause", bad)]


@pytest.mark.parametrize("save", [lambda text: "```json\n{}\n```\n" + text + "Thanks.\n```json\n[]\n```\n",
                                  lambda text: "> " + text.replace("\n", "\n> "),
                                  lambda text: re.sub(r"```\w*\n|</?(details|summary|code)>", "", text)],
                         ids=["a thread", "quoted", "rendered"])
def test_a_comment_as_people_save_it(repo, bisect, by_state, save):
    repo.states("gb")
    report = bisect("run", *repo.ends(), *by_state)
    assert bisect("report", bisect.file("c.md", save(render(bisect, 1, "markdown")))) == report


INPUTS = {
    "code about tokens": b"int f(void) { int token=next(); return token == TOKEN_EOF; }\nenum { TOKEN_ID=1000000 };\n",
    "a lexer": b'eof_token = "<|endoftext|>";\ntoken=lookahead\nputs("http://%s:%s@%s/");\n',
    "somebody else's folder": b'# 1 "/home/reporter/a.c"\n',
    "no last line end": b"-%s \\n 'x'",
    "windows": b"\xef\xbb\xbfa\xc2\xa0b\r\n",
    "a binary": bytes(range(256)),
    "fences": b"```\n</details>\n````json\n{}\n````\n",
    "nothing": b"",
}


@pytest.mark.parametrize("content", INPUTS.values(), ids=INPUTS)
def test_an_input_is_carried_exactly(repo, bisect, worker, paste, content):
    good, bad = (repo.commit({"right": content, "bin/kc": f"#!/bin/sh\ncmp right $1 && {end}\n"})
                 for end in ("true", "echo LLVM ERROR: boom >&2 && false"))
    bisect.file("a.c", content)
    bisect("run", *repo.ends(), "--builder", "none", "--", "kc", "a.c", "-DTOKEN=3")
    posted = worker.file("comment.md", "Here it is.\n\n" + render(bisect, 1, "markdown").replace("\n", "\r\n"))
    assert_tells_them_apart(bisect, paste, bad, good, "boom")
    assert found(worker("verify", posted, "--repo", repo.path, "--yes")) == [("cause", bad)]


@pytest.mark.parametrize("content, why", [
    ("export API_KEY=sesame; go\n", "a secret"), ('password = "sesame-2000"\n', "a secret"),
    ('#define API_KEY "sesame-2000"\n', "a secret"), ('char password[] = L"sesame-2000";\n', "a secret"),
    ("aws_secret_access_key = sesame7up\n", "a secret"), (b"\xff\0my-own-sesame", "a secret"),
    ("https://me:sesame@example.org\n", "a secret"),
    ('# 1 "/srv/sesame/a.c"\n', "a home folder"), ("sesame" * 50_000, "too large")],
    ids=["shell", "literal", "macro", "array", "settings", "binary", "address", "home", "large"])
def test_an_input_that_cannot_be_carried_is_left_out_and_asked_for(repo, bisect, worker, by_state, content, why):
    bad = repo.states("gb")[1]
    bisect.env.update(MY_SECRET="my-own-sesame", HOME="/srv/sesame")
    bisect.file("a.c", content)
    report = bisect("run", *repo.ends(), *by_state, "a.c")
    assert report["recipes"][0]["definition"]["inputs"]["a.c"].keys() == {"bytes", "left_out"}
    for form in ("text", "markdown", "html"):
        assert "sesame" not in render(bisect, 1, form) and why in bisect.stdout
    command = ("verify", worker.file("r.json", json.dumps(report)), "--repo", repo.path, "--yes")
    assert why in worker.refuses(*command)
    worker.file("a.c", content)
    assert found(worker(*command)) == [("cause", bad)]


def test_verify_takes_this_machines_build_options(repo, bisect, worker):
    repo.commit({**project(), "CMakeLists.txt": project()["CMakeLists.txt"] + 'message(STATUS "${WHERE}")\n'})
    bad = repo.commit({"part1.c": part(1, faults=1)})
    bisect("run", *repo.ends(), "--", "tool")
    launcher = worker.file("launch", f'#!/bin/sh\ntouch {worker.cwd}/launched\nexec "$@"\n')
    report = worker("verify", worker.file("r.md", render(bisect, 1, "markdown")), "--repo", repo.path, "--yes",
                    "--jobs", 1, "-DWHERE=far", "--launcher", launcher)
    assert found(report) == [("cause", bad)] and report["build"]["cmake_options"] == ["-DWHERE=far"]
    assert (worker.cwd / "launched").exists()
    assert "web page" in worker.refuses("verify", worker.file("r.html", render(bisect, 1, "html")))


def test_a_long_comment_keeps_the_input_that_verify_needs(repo, bisect, worker, by_state):
    bad = repo.states("gb")[1]
    bisect.file("a.c", "int a_rather_long_line_of_source;\n" * 1500)
    bisect("run", *repo.ends(), *by_state, "a.c")
    comment = render(bisect, 1, "markdown")
    assert len(comment) < 65_000 and "too long to show here" in comment
    assert found(worker("verify", worker.file("r.md", comment), "--repo", repo.path, "--yes")) == [("cause", bad)]
