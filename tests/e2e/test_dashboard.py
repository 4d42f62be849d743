"""The dashboard, as its maintainer sees it in a browser."""
import re

from projects import project
from suites import SMOKE

SIZE = '[[check]]\nname = "size"\ncommand = "cat value"\nmetric = "bytes"\n'


def overview(bisect, browser):
    assert bisect.raw("dashboard", "site") == 0, bisect.stderr
    return browser.open(bisect.cwd / "site/index.html")


def pages_linked(bisect, browser):
    links = browser.each("main a", "node.getAttribute('href')")
    return [bisect.cwd / "site" / page for page in dict.fromkeys(link.partition("#")[0] for link in links)]


def test_what_needs_attention_comes_first_and_other_peoples_text_stays_text(repo, bisect, suite, browser):
    hostile = '"><img src=x onerror=alert(1)><script>alert(2)</script>{{style}}' + "x" * 200
    suite.configure(SMOKE + '[[check]]\nname = "<u>speed"\ncommand = "echo n=1"\nmetric = "n"\n')
    suite.track()
    repo.states("gg")
    repo.commit({"state": "b"}, hostile)
    suite.track()
    overview(bisect, browser)
    assert browser.each("h1, h2") == ["main: 1 open regression", "Open regressions", "Metrics", "Checks by revision"]
    assert browser.each("summary") == ["smoke", "<u>speed"]
    run, = pages_linked(bisect, browser)
    for page in (bisect.cwd / "site/index.html", run):
        assert hostile in browser.open(page)
        assert browser.each("img, script, u") == [] and browser.complaints() == []
    assert "1 left" in browser.text() and "git checkout" in browser.text("pre")


def test_the_keyboard_reaches_the_grids_facts_and_the_searches(repo, bisect, suite, browser):
    suite.track()
    cause, tip = repo.states("bb")
    suite.track()
    fact = f"failing for 1 revision, first seen at {tip[:12]}\n\nCaused by {cause[:12]}"
    page = overview(bisect, browser)
    assert fact not in page
    assert f"First seen on {suite.report['updated'][:10]}, when the tip was {tip[:12]}." in page
    browser.tab_to("smoke")
    browser.press("Enter")
    assert fact in browser.text() and "Change 2" not in browser.text(".grid")
    browser.tab_to("run ")
    browser.loading(lambda: browser.press("Enter"))
    assert f"Caused by {cause[:12]}" in browser.text(":target") and "It is still open" in browser.text(":target")


def test_a_plot_marks_its_steps_and_an_improvement_is_a_fix(repo, bisect, suite, browser):
    suite.configure(SIZE)
    commits = []
    for values in ([1_000_000], [1_000_000, 1_400_000, 1_400_000], [1_400_000, 1_000_000, 1_000_000], [800_000]):
        commits += [repo.commit({"value": f"bytes={value}\n", "count": str(len(repo.commits))}) for value in values]
        suite.track()
    assert not re.search(r"\de\+", overview(bisect, browser))
    assert browser.each(".scale span") == ["1,400,000", "800,000"] and "Now 800,000" in browser.text("figcaption")
    assert browser.each(".area b") == ["1", "2", "3"]
    steps = [("1,000,000 to 1,400,000", f"Caused by {commits[2][:12]}"),
             ("1,400,000 to 1,000,000", f"Fixed by {commits[5][:12]}"),
             ("1,000,000 to 800,000", f"Improved by {commits[7][:12]}")]
    for text, (values, commit) in zip(browser.each(".step"), steps, strict=True):
        assert values in text and commit in text
    assert browser.complaints() == []
    for link, (values, commit) in zip(browser.each(".step a", "node.getAttribute('href')"), steps, strict=True):
        assert values in browser.open(bisect.cwd / "site" / link.partition("#")[0])
        assert browser.text("h1") == commit


def test_a_check_whose_name_is_masked_keeps_its_plot(repo, bisect, suite, browser):
    suite.configure(SMOKE + SIZE.replace('"size"', '"size of /home/me/a.ll"'))
    repo.commit({"state": "g", "value": "bytes=1234\n"})
    suite.track()
    overview(bisect, browser)
    assert "size of ~/a.ll" in browser.text("figcaption") and "Now 1,234" in browser.text("figcaption")


def test_where_higher_is_better_a_rise_is_the_fix(repo, bisect, suite):
    suite.configure(SIZE + 'better = "higher"\n')
    for value in (10, 20):
        fix = repo.commit({"value": f"bytes={value}\n"})
        suite.track()
    assert bisect.raw("report") == 0 and bisect.stdout.startswith(f"Fixed by {fix[:12]}")


def test_an_unwatched_check_says_why_and_since_when_and_has_no_value_now(repo, bisect, suite, browser):
    bisect.file("m.sh", "#!/bin/sh\ncat value || { echo the back end is off >&2; exit 125; }\n")
    suite.configure(SIZE.replace("cat value", "./m.sh"))
    last = repo.commit({"value": "bytes=5\n"})
    suite.track()
    date = suite.report["updated"]
    repo.commit({"value": None})
    suite.track()
    page = overview(bisect, browser)
    assert bisect.raw("status") == 0
    for text in (page, bisect.stdout):
        assert "the back end is off" in text and f"Last ran at {last[:12]}, on {date}" in text
    assert "Now" not in page and f"It was 5 at {last[:12]}, 1 revision ago" in page


def test_a_regression_that_came_back_keeps_every_search(repo, bisect, suite, browser):
    suite.track()
    commits = []
    for state, message in zip("bgbg", ("Be clever", 'Revert "Be clever"', 'Reland "Be clever"', "Be careful")):
        commits.append(repo.commit({"state": state}, message))
        suite.track()
    overview(bisect, browser)
    told = browser.each("li p")[:4]
    for line, words, commit in zip(told, ("Caused", "Fixed", "Brought back", "Fixed again"), commits, strict=True):
        assert line.startswith(f"{words} by {commit[:12]}")
    pages = [browser.open(page) for page in pages_linked(bisect, browser)[:4]]
    assert all(commit in page for page, commit in zip(pages, commits, strict=True))
    assert all(line in pages[0] for line in told[1:]) and f"Fixed by {commits[3][:12]}" in pages[2]
    assert bisect.raw("status") == 0 and all(line in bisect.stdout for line in told)


def test_a_slowdown_that_came_back_does_too(repo, suite):
    suite.configure(SIZE)
    commits = []
    for value, message in ((1, "Start"), (2, "Inline"), (1, "Undo"), (2, "Reland Inline"), (1, "Inline less")):
        commits.append(repo.commit({"value": f"bytes={value}\n"}, message))
        regressions = suite.track()
    assert regressions == [("size", "fixed", commits[3], commits[4])]
    assert [[one["cause"], one["fix"]] for one in suite.report["regressions"][0]["earlier"]] == [commits[1:3]]


def test_a_tip_that_does_not_build_is_the_first_thing(repo, bisect, suite, browser):
    suite.configure('[[check]]\nname = "a"\ncommand = "tool"\n[[check]]\nname = "b"\ncommand = "tool b"\n', "cmake")
    built = repo.commit(project())
    suite.track()
    repo.commit({"part0.c": "does not compile"})
    suite.track()
    overview(bisect, browser)
    first = browser.text("section")
    assert first.startswith("The tip of main does not build") and "part0.c:1" in first and built[:12] in first
    assert len(browser.each("li")) == 1 and browser.complaints() == []
    assert bisect.raw("status") == 0 and bisect.stdout.startswith("The tip of main does not build")
    repo.commit(project())
    suite.track()
    assert "does not build" not in overview(bisect, browser)


def test_writing_it_again_leaves_only_todays_pages_and_what_is_not_ours(repo, bisect, suite):
    for state in "gbg":
        repo.states(state)
        suite.track()
    assert bisect.raw("dashboard", "site") == 0 and len(list((bisect.cwd / "site").iterdir())) == 4
    bisect.file("site/run-99.html", "mine")
    suite.configure('name = "another"\n' + SMOKE)
    suite.track()
    assert bisect.raw("dashboard", "site") == 0
    assert {page.name for page in (bisect.cwd / "site").iterdir()} == {"index.html", "run-99.html"}
    bisect.file("mine/index.html", "mine")
    assert "overwritten" in bisect.refuses("dashboard", "mine")
