"""One colour for each family of techniques, one marker for each technique, and short names."""

from collections.abc import Iterable
from itertools import cycle

from frwo.pipeline.jobs import Run
from frwo.report import charts
from frwo.report.charts import MARKERS, SeriesStyle
from frwo.studies.imitation.conditions import Variant
from frwo.techniques import TECHNIQUES

_WINE, _OLIVE = "#882255", "#999933"
_PALETTE = (
    *(charts.VERMILION, charts.BLUE, charts.GREEN, charts.PURPLE, charts.BLACK, charts.SKY),
    *(_WINE, _OLIVE),
)
_FAMILIES = dict.fromkeys(technique.family for technique in TECHNIQUES.values() if technique.family)
_COLOURS = dict(zip(_FAMILIES, cycle(_PALETTE)))


def variant_styles(variants: Iterable[Variant]) -> dict[str, SeriesStyle]:
    """Give each variant a style of its own, by name.

    FRWO with equal weights is hollow. Techniques with no family, such as a user's, are orange.
    """
    styles: dict[str, SeriesStyle] = {}
    for name, variant in {each.name: each for each in variants}.items():
        technique = variant.technique
        colour = _COLOURS.get(technique.family, charts.ORANGE)
        is_hollow = technique.searches_weights and not variant.search
        # A technique with no marker, or a further search of one, takes the next that is free.
        markers = (technique.marker, *MARKERS[2:]) if technique.marker else MARKERS[-2::-1]
        options = [SeriesStyle(colour, marker, is_hollow) for marker in markers]
        styles[name] = next((each for each in options if each not in styles.values()), options[0])
    return styles


def short_bias(bias: str) -> str:
    """Shorten a bias's label, and give it spaces so that it can be wrapped."""
    return bias.replace("_bias", "").replace("_", " ").replace("(", " (")


def group_name(run: Run, group: int) -> str:
    """Name a group by its number, and by its value if the run has that."""
    names = run["group_names"]
    return f"group {group}" + (f" ({names[group]})" if group < len(names) else "")
