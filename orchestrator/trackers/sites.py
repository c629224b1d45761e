"""A docs/ folder is often a published site, where no plan should go."""

from __future__ import annotations

import posixpath
from pathlib import Path

SITE_MARKS = (  # beside docs/ or in it
    *("mkdocs.y*ml", "docs/mkdocs.y*ml", "docs/conf.py", "_config.y*ml", "docs/_config.y*ml"),
    *("docusaurus.config.*", "docs/docusaurus.config.*", "website/docusaurus.config.*"),
    *(".vitepress", "docs/.vitepress", "docs/*/.vitepress", "docs/*/conf.py", "config/mkdocs.y*ml"),
    *("docs/CNAME", "docs/Gemfile", "docs/.nojekyll"),
)


def unpublished(root: Path, home: str) -> str:
    """That folder of efforts, or .wayfinder if it is in a docs/ from which a site is built."""
    steps = home.split("/")
    if "docs" not in steps:
        return home
    package = "/".join(steps[: steps.index("docs")])
    published = any(any((root / package).glob(mark)) for mark in SITE_MARKS)
    return posixpath.join(package, ".wayfinder") if published else home
