"""The manual's examples run as they are written, and its links and commands exist."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from sample_files import SAMPLES

from nhc_descriptors.cli.app import app
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.structures.templates import read_species

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, languages="sh|python", also_unrun=False):
    """A block that cannot run here says why in a comment on the line above it."""
    pattern = rf"^(<!-- not run: .+? -->\n)?```({languages})\n((?s:.*?))^```"
    found = re.findall(pattern, page.read_text(), re.MULTILINE)
    return [(language, code) for unrun, language, code in found if also_unrun or not unrun]


def prose(page):
    return re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_run(page, tmp_path, request):
    steps = blocks(page)
    text = re.sub(r" # .*", "", "".join(code for _, code in steps))
    if re.search("xtb|crest", text):
        request.getfixturevalue("with_crest")()
    if "run.sh" in text:
        request.getfixturevalue("programs")
    if page.parent.name != "tutorials":  # which start from nothing
        for name in SAMPLES.keys() & re.findall(r"(?<!nhc )[\w.]+", text):
            SAMPLES[name](tmp_path / name, request)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in steps:
        arguments = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        result = subprocess.run(arguments, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        assert result.returncode == 0, code + result.stderr


def test_the_files_that_the_manual_shows_are_valid(tmp_path):
    for name in ("cluster", "extending"):
        (tmp_path / f"{name}.toml").write_text(blocks(ROOT / "docs" / f"{name}.md", "toml")[0][1])
    assert load_workflow(tmp_path / "cluster.toml").cluster.jobs == 20
    assert read_species(tmp_path / "extending.toml").metal == "Au"


def test_every_command_and_option_in_the_manual_exists():
    commands = typer.main.get_command(app).commands
    shown = [
        found
        for page in PAGES
        for language, code in blocks(page, also_unrun=True)
        for found in re.findall(r"^nhc (\w+)([^#\n]*)", code, re.MULTILINE)
    ]
    assert len(shown) > 30
    for name, rest in shown:
        known = {option for each in commands[name].params for option in each.opts + each.secondary_opts}
        assert set(re.findall(r" (--?[a-z][\w-]*)", rest)) <= known, (name, rest)


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                    page,
                    anchor,
                )
