"""The tutorials run as they are written, and the manual's links and commands exist."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from nhc_descriptors.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def prose(page):
    return re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)


@pytest.mark.parametrize("name", ["library", "parsing", "new-ligand"])
def test_tutorial(name, tmp_path, request):
    folders = [Path(sys.executable).parent, os.environ["PATH"]]
    if name == "parsing":
        folders.append(Path(request.getfixturevalue("xtb_program")).parent)
    environment = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
    steps = blocks(ROOT / "docs" / "tutorials" / f"{name}.md")
    assert len(steps) >= 3
    for language, code in steps:
        arguments = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        result = subprocess.run(arguments, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        assert result.returncode == 0, code + result.stderr


def test_every_command_and_option_in_the_manual_exists():
    commands = typer.main.get_command(app).commands
    shown = [
        found
        for page in PAGES
        for language, code in blocks(page)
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
