"""The settings that say how strict a comparison is: its test sets, tuning and features."""

from typing import Annotated, Any

from pydantic import Field

from frwo.core.errors import InputError, unknown_name
from frwo.data.builtin import FEATURE_FORMS
from frwo.pipeline.config.settings import Layer, list_of, one_of, values, whole
from frwo.pipeline.jobs import Settings

PROTOCOL_SCHEMA = {
    "N_TEST_SPLITS": whole(1),
    "TUNING": one_of(("shipped", "none", "nested"), "a way to tune") | None,
    "TUNING_BUDGET": whole(1),
    "TUNING_RANGES": dict[str, Annotated[list[int | float], Field(min_length=2, max_length=2)]],
    "FEATURES": one_of(FEATURE_FORMS, "a form of the features"),
    "DEVELOPMENT_DATASETS": list_of(str),
}
# What a sweep runs under, and what a session means if it was stored without these settings.
PUBLISHED_PROTOCOL = {
    "N_TEST_SPLITS": 1,
    "TUNING": "shipped",
    "FEATURES": "published",
    "DEVELOPMENT_DATASETS": [],
}


def tuning_of(settings: Settings) -> str:
    """Return TUNING. Left open, it is the cheapest tuning that has seen no test row."""
    return settings["TUNING"] or ("shipped" if settings["N_TEST_SPLITS"] == 1 else "nested")


def check_protocol(layer: Layer, datasets: list[str]) -> None:
    """Refuse tuned values that have seen the test rows, and the name of an unknown dataset."""
    settings = values(layer)
    if tuning_of(settings) == "shipped" and settings["N_TEST_SPLITS"] > 1:
        raise InputError(
            f"{layer['TUNING'].where}: with TUNING: shipped, the tuned values were chosen on rows "
            f"that {settings['N_TEST_SPLITS'] - 1} of the {settings['N_TEST_SPLITS']} test sets "
            "would test on. Set TUNING to nested or none, or N_TEST_SPLITS to 1."
        )
    listed = layer["DEVELOPMENT_DATASETS"]
    for position, name in enumerate(listed.value):
        if name not in datasets:
            fault = unknown_name(name, "a dataset", datasets, "under 'datasets:'")
            raise InputError(f"{listed.item(position)}: DEVELOPMENT_DATASETS: {fault}")


def protocol_columns(dataset: str, settings: Settings) -> dict[str, Any]:
    """Return what each run on a dataset records of the protocol."""
    columns = {"TUNING": tuning_of(settings), "FEATURES": settings["FEATURES"]}
    if developed_on := settings["DEVELOPMENT_DATASETS"]:
        columns["DATASET_ROLE"] = "development" if dataset in developed_on else "held out"
    return columns
