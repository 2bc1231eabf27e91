"""MkDocs hooks that add the pages of the manual's site that are not in docs/.

Links in the Markdown are relative paths, so that they work in the repository. A link that leaves
docs/ would be dead on the site, so the file that it names gets a page under repository/. Each page
under reference/ in the navigation is made from the docstrings of one package.
"""

import importlib
import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
LINKED_PATH = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
# These describe the parameters that they pass on as *args, which their signatures do not name.
FORWARDING = ("export_trajectory_to_csv", "read_trajectory_from_csv")
UNCHECKED = "{docstring_options: {warn_unknown_params: false, warn_missing_types: false}}"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    unread = [f"docs/{file.src_uri}" for file in files.documentation_pages()]
    while unread:
        source = unread.pop()
        for link in LINKED_PATH.findall((ROOT / source).read_text("utf-8")):
            target = resolve(link, source)
            if (ROOT / target).is_file() and not files.get_file_from_path(site_path(target)):
                files.append(File.generated(config, site_path(target), content=as_page(target)))
                if target.endswith(".md"):
                    unread.append(target)
    for package in re.findall(r"'reference/([\w.]+)\.md'", str(config.nav)):
        content = package_page(package)
        files.append(File.generated(config, f"reference/{package}.md", content=content))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    """Point each relative link at its target's place on the site."""
    here = page.file.src_uri
    source = here.removeprefix("repository/") if here.startswith("repository/") else f"docs/{here}"
    if not (ROOT / source).is_file():
        return markdown
    folder = posixpath.dirname(here) or "."
    return LINKED_PATH.sub(
        lambda link: posixpath.relpath(site_path(resolve(link[0], source)), folder), markdown
    )


def resolve(link: str, source: str) -> str:
    """The path, from the repository's root, that a link in the file `source` names."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), link))


def site_path(path: str) -> str:
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return f"repository/{path.removesuffix('.md')}.md"


def as_page(path: str) -> str:
    text = (ROOT / path).read_text("utf-8")
    if path.endswith(".md"):
        return text
    return f"# `{path}`\n\n````{Path(path).suffix.lstrip('.')}\n{text}````\n"


def package_page(package: str) -> str:
    """The package's docstring, and that of each class and function that it exports."""
    folder = ROOT / "src" / package.replace(".", "/")
    names = [n for n in importlib.import_module(package).__all__ if not (folder / n).is_dir()]
    opening = f"::: {package}\n    options: {{members: false, heading_level: 1}}"
    entries = [
        f"::: {package}.{name}\n    options: {UNCHECKED if name in FORWARDING else {}}"
        for name in sorted(names, key=str.lower)
    ]
    return "\n\n".join([opening, *entries])
