"""The manual's links lead somewhere, and it names every option."""
import re

from fixtures.product import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def is_broken(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / (name or page.name)
    return not target.exists() or (anchor and anchor not in anchors(target))


def test_every_link_leads_somewhere():
    assert [f"{page.name}: {link}" for page in PAGES for link in re.findall(r"\]\(([^):]+)\)", page.read_text())
            if is_broken(page, link)] == []


def test_every_option_is_documented(bisect):
    assert bisect.raw("completion") == 0
    options = set(re.findall(r"--[a-z][a-z-]+", bisect.stdout)) - {"--help", "--version"}
    documented = {option for page in PAGES for option in re.findall(r"--[a-z][a-z-]+", page.read_text())}
    assert "--repo" in options and options - documented == set()
