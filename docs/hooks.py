"""MkDocs hooks: they add the pages that live outside docs/, and point the links to them."""

import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
OUTSIDE = {
    "README.md": "index.md",
    "CONTRIBUTING.md": "contributing.md",
    "trace_reward/tagging/compact/README.md": "model-card.md",
}
_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")


def on_files(files: Files, config: Any) -> Files:
    for source, page in OUTSIDE.items():
        files.append(File.generated(config, page, content=(ROOT / source).read_text("utf-8")))
    return files


def on_page_markdown(markdown: str, page: Any, **kwargs: Any) -> str:
    """Make the links, which are written for the repository, point to the site's pages."""
    name = page.file.src_uri
    folder = next((posixpath.dirname(source) for source in OUTSIDE if OUTSIDE[source] == name), "docs")

    def on_site(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(folder, link[0]))
        return OUTSIDE.get(target, target.removeprefix("docs/"))

    return _LINK.sub(on_site, markdown)
