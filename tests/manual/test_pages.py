"""Run the code blocks of the README and the manual, and check their links.

Blocks tagged `sh` or `python` run in order, in one directory per page. Tag a block that cannot run
offline as `console`.
"""

import logging
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import corpuskit as ck

REPOSITORY_ROOT = Path(__file__).parents[2]
MANUAL_PAGES = [REPOSITORY_ROOT / "README.md", *sorted(REPOSITORY_ROOT.glob("docs/*.md"))]
PAGES = sorted({*REPOSITORY_ROOT.glob("*.md"), *REPOSITORY_ROOT.glob("docs/**/*.md")})
FENCE_PATTERN = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def get_page_name(page):
    return page.relative_to(REPOSITORY_ROOT).as_posix()


def read_code_blocks(page):
    blocks = FENCE_PATTERN.findall(page.read_text("utf-8"))
    return [(kind, code) for kind, code in blocks if kind in ("sh", "python")]


def read_prose(page):
    return FENCE_PATTERN.sub("", page.read_text("utf-8"))


@pytest.mark.parametrize("page", list(filter(read_code_blocks, MANUAL_PAGES)), ids=get_page_name)
def test_code_blocks_run(page, working_directory, require_resource, request, caplog):
    bash = require_resource(shutil.which("bash"), "bash")
    if any(
        re.search(r"\b(tag|audit|en_core_web_sm)\b", code) for _, code in read_code_blocks(page)
    ):
        request.getfixturevalue("english_model")
    caplog.set_level(logging.NOTSET, "corpuskit")  # Restores the level after the test.
    namespace = {"ck": ck}
    for kind, code in read_code_blocks(page):
        if kind == "python":
            exec(compile(code, get_page_name(page), "exec"), namespace)
        else:
            command = [bash, "-e", "-o", "pipefail", "-c", code]
            process = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
            assert process.returncode == 0, f"{code}\n{process.stderr.decode()[-2000:]}"


@pytest.mark.parametrize("page", PAGES, ids=get_page_name)
def test_link_targets_exist(page):
    invalid_links = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", read_prose(page)):
        path, _, fragment = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists():
            invalid_links.append(link)
        elif fragment:
            headings = re.findall(r"^#+ (.*)", read_prose(target), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            invalid_links += [link] * (fragment not in slugs)
    assert not invalid_links


def test_python_page_lists_all_public_names():
    text = (REPOSITORY_ROOT / "docs/python.md").read_text("utf-8")
    assert [name for name in ck.__all__ if not re.search(rf"[`.]{name}\b", text)] == []
