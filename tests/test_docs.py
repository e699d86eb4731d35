import re
from pathlib import Path

import pytest

from helpers import ROOT
from metaselect import limits

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(python|sh|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_examples_run(page, command):
    namespace = {"__name__": "__main__"}
    for language, text in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "yaml":
            Path("spec.yaml").write_text(text)
        elif language == "python":
            exec(text, namespace)
        else:
            for line in re.findall(r"^metaselect (.*)", text, re.MULTILINE):
                command(line)


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_component_reference_is_current(command):
    listed = [line for line in command("plugins --markdown").stdout.splitlines() if "of this name" not in line]
    assert set(listed) <= set((ROOT / "docs/components.md").read_text("utf-8").splitlines())


def test_every_limit_is_documented():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    assert all(f"| {limit.most:,} " in page for limit in vars(limits).values() if isinstance(limit, limits.Limit))
