"""What mkdocs adds to the pages. They are written to be read in the repository as well."""

import os
import re
from fnmatch import fnmatch
from pathlib import Path

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File

from scripts.manual import reference, results

ROOT = Path(__file__).parents[2].resolve()
DOCS = ROOT / "docs"
OUTSIDE = "project"  # the site's folder for files that lie outside docs/
_PAGES = (
    "src/deadpan/bundled/*/README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "recipes/data/README.md",
)
_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")


def on_files(files, config):
    """Adds the cards and the project's pages, and each other file that a page links to."""
    pages = {page for pattern in _PAGES for page in ROOT.glob(pattern)}
    linked = {
        (page.parent / link).resolve()
        for page in (*pages, *DOCS.rglob("*.md"))
        for link in _LINK.findall(page.read_text(encoding="utf-8"))
    }
    for file in sorted(pages | linked):
        if file.is_file() and file.is_relative_to(ROOT) and not file.is_relative_to(DOCS):
            files.append(File.generated(config, _place_of(file), abs_src_path=str(file)))
    places = sorted(file.src_uri for file in files.documentation_pages())
    config.nav = _expanded(config.nav, places)
    return files


def on_page_markdown(markdown, page, config, files):
    source = Path(page.file.abs_src_path).resolve()
    try:
        markdown = results.with_figures(reference.with_reference(markdown))
        if source == reference.SETTINGS_PAGE:
            reference.check_settings()
    except ValueError as error:
        raise PluginError(f"{page.file.src_uri}: {error}") from error

    def moved(link: re.Match) -> str:
        target = (source.parent / link[0]).resolve()
        place = _place_of(target) if target.is_relative_to(ROOT) else link[0]
        return Path(os.path.relpath(place, Path(page.file.src_uri).parent)).as_posix()

    return _LINK.sub(moved, markdown)


def _place_of(file: Path) -> str:
    if file.is_relative_to(DOCS):
        return file.relative_to(DOCS).as_posix()
    return f"{OUTSIDE}/{file.relative_to(ROOT).as_posix()}"


def _expanded(entries: list, places: list[str]) -> list:
    found = []
    for entry in entries:
        if isinstance(entry, dict):
            ((title, inner),) = entry.items()
            found.append({title: inner if isinstance(inner, str) else _expanded(inner, places)})
        elif "*" in entry:
            found += [place for place in places if fnmatch(place, entry) and place not in entries]
        else:
            found.append(entry)
    return found
