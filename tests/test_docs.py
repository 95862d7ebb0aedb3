"""The manual's examples run, and its links lead somewhere."""

import io
import re
import shlex
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from pcadesk.cli import COMMANDS, main
from pcadesk.files.resources import SAMPLES

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LAST_RELEASE = "844ea39"
EXAMPLE = re.compile(r"^```(python|sh|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NAMES = "|".join(COMMANDS.keys() - {"shortcut"})
COMMAND = re.compile(rf"^(?:\$ )?pcadesk ((?:{NAMES}) .*)", re.MULTILINE)


def run_examples(page, folder, monkeypatch):
    """Run a page's examples in order, beside a copy of the samples."""
    monkeypatch.chdir(shutil.copytree(SAMPLES, folder))
    names = {}
    for language, text in EXAMPLE.findall(page):
        if language == "python":
            exec(text, names)
        for command in COMMAND.findall(text):
            assert main(shlex.split(command, comments=True)) == 0, command


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    run_examples(page.read_text("utf-8"), tmp_path / "samples", monkeypatch)


def test_the_examples_of_the_last_release_still_run(tmp_path, monkeypatch):
    command = ["git", "-C", ROOT, "archive", "--format=zip", LAST_RELEASE, "README.md", "docs/*.md"]
    if not shutil.which("git") or (git := subprocess.run(command, capture_output=True)).returncode:
        pytest.skip("needs the history")
    with zipfile.ZipFile(io.BytesIO(git.stdout)) as manual:
        for number, name in enumerate(manual.namelist()):
            run_examples(manual.read(name).decode(), tmp_path / str(number), monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_each_picture_is_shown_somewhere():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    pictures = (path.name for path in (ROOT / "docs" / "images").iterdir())
    assert [name for name in pictures if f"images/{name})" not in manual] == []
