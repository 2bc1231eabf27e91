"""A copy of matplotlib's default font that has only the Latin letters, for quick PDF files.

A PDF embeds the glyphs that it uses. Picking them out of the whole of DejaVu Sans takes longer
than drawing the figure, and picking them out of this copy takes almost no time. A character that
the copy lacks still comes from the whole font.
"""

import io
import re
from pathlib import Path

import matplotlib
from matplotlib.font_manager import FontProperties, findfont, fontManager

from frwo.core.files import write_atomically
from frwo.core.hashing import digest

_LATIN = "FrwoLatin"
# Latin-1; then dashes, quotation marks and daggers; then the minus sign.
_CHARACTERS = (*range(0x20, 0x100), *range(0x2010, 0x2027), 0x2212)
_FILES = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")
# The records of a font's name table that say what it is called.
_NAME_IDS = (1, 4, 6, 16)


def font_families() -> list[str]:
    """Return the value for matplotlib's `font.family`. A font that the user chose is kept."""
    families: list[str] = matplotlib.rcParams["font.family"]
    if Path(findfont(FontProperties(family=families))).name not in _FILES:
        return families
    if _LATIN not in fontManager.get_font_names():
        for file in _FILES:
            fontManager.addfont(_cached_copy(file))
    return [_LATIN, *families]


def _cached_copy(file: str) -> Path:
    recipe = digest(matplotlib.__version__, Path(__file__).read_text("utf-8"))[:12]
    copy = Path(matplotlib.get_cachedir(), f"{_LATIN}-{recipe}-{file}")
    if not copy.is_file():
        write_atomically(copy, _latin_part(Path(matplotlib.get_data_path(), "fonts/ttf", file)))
    return copy


def _latin_part(whole: Path) -> bytes:
    from fontTools import subset

    options = subset.Options(glyph_names=True, legacy_kern=True, notdef_outline=True)
    options.name_IDs = ["*"]  # The licence is among them.
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    subsetter, part = subset.Subsetter(options), io.BytesIO()
    subsetter.populate(unicodes=_CHARACTERS)
    with subset.load_font(whole, options) as font:
        subsetter.subset(font)
        for record in font["name"].names:
            if record.nameID in _NAME_IDS:
                record.string = re.sub("DejaVu ?Sans", _LATIN, record.toUnicode())
        font.save(part)
    return part.getvalue()
