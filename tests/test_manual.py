"""The manual's lists are complete. Its examples run as doctests."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def found(pattern, path):
    return re.findall(pattern, (ROOT / path).read_text(encoding="utf-8"), re.MULTILINE)


def test_the_gallery_links_to_every_example():
    linked = found(r"\]\(\.\./examples/(\w+\.py)\)", "docs/gallery.md")
    assert set(linked) == {path.name for path in ROOT.glob("examples/*.py")}


def test_the_gallery_shows_every_picture_that_an_example_draws():
    scripts = ROOT.glob("examples/*.py")
    drawn = {name for path in scripts for name in found(r'savefig\("(.+?)"', path)}
    assert set(found(r"\]\(images/(.+?)\)", "docs/gallery.md")) == drawn
    assert {path.name for path in ROOT.glob("docs/images/*.png")} == drawn


def test_the_readme_lists_the_pages_as_the_index_does():
    in_index = found(r"^:caption: (.+)$|^([a-z-]+)$", "docs/index.md")
    assert found(r"^\| \*\*(.+?)\*\* \| \|$|^\| \[.+?\]\(docs/([a-z-]+)\.", "README.md") == in_index
