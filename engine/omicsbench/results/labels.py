"""Selections, settings and flags as the tables hold them, and as the code does.

They become text where a table is written, and are read back by `arm_trials` and `selections` alone.
"""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import pandas as pd

from omicsbench.core.flags import Flag
from omicsbench.models.data import Settings
from omicsbench.steps.selection import GeneSelection

_USES = "uses_"  # before the name of an optional block of the model that a trial took
_USUAL_CODING = "indicators"


@cache
def nodes_label(selection: GeneSelection) -> str:
    """For the column `nodes`."""
    keys: dict[str, object] = {"select": selection.selector}
    if selection.count:
        keys["count"] = selection.count
    else:
        keys["samples_per_node"] = selection.samples_per_node
    if selection.class_coding != _USUAL_CODING:
        keys["class_coding"] = selection.class_coding
    if selection.layers:
        keys["layers"] = selection.layers
    if selection.linked:
        keys["linked"] = selection.linked
    if selection.follows_graph:
        keys["follows_graph"] = True
    if selection.among:
        keys["genes"] = selection.among
    if selection.patient_share < 1:
        keys["patient_share"] = selection.patient_share
    return json.dumps(keys)


def settings_label(settings: Settings) -> str:
    """For the column `settings`, and for the ids of trials."""
    return json.dumps(settings, sort_keys=True)


def flag_words(flags: Iterable[Flag], blocks: Iterable[str]) -> list[str]:
    """For a record's `flags`."""
    return [*map(str, flags), *(_USES + block for block in blocks)]


def selections(table: pd.DataFrame) -> pd.Series:
    """The `GeneSelection` of each row of a table with the column `nodes`."""
    by_label = {label: _selection(label) for label in table["nodes"].unique()}
    return _looked_up(table["nodes"], by_label)


def arm_trials(plan: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """A row per arm and planned trial, with its outcome if it has run.

    `nodes` and `settings` stay, as the names of a configuration. Its parts are `selection` and
    `parameters`. `flags` and `blocks` are tuples.
    """
    # `trials` lists a trial that arms or cohorts share only once.
    outcomes = trials.drop(columns=plan.columns.drop("trial_id"), errors="ignore")
    rows = plan.merge(outcomes, "left", "trial_id")
    parameters = {label: json.loads(label) for label in rows["settings"].unique()}
    texts = rows["flags"].fillna("")
    words = {text: text.split() for text in texts.unique()}
    return rows.assign(
        selection=selections(rows),
        parameters=_looked_up(rows["settings"], parameters),
        flags=_looked_up(texts, {text: _flags(words[text]) for text in words}),
        blocks=_looked_up(texts, {text: _blocks(words[text]) for text in words}),
    )


def _selection(label: str) -> GeneSelection:
    keys = json.loads(label)
    return GeneSelection(
        selector=keys["select"],
        count=keys.get("count"),
        samples_per_node=keys.get("samples_per_node"),
        class_coding=keys.get("class_coding", _USUAL_CODING),
        layers=tuple(keys.get("layers", ())),
        linked=keys.get("linked"),
        follows_graph=keys.get("follows_graph", False),
        among=tuple(keys.get("genes", ())),
        patient_share=keys.get("patient_share", 1),
    )


def _flags(words: Sequence[str]) -> tuple[Flag, ...]:
    return tuple(flag for flag in Flag if flag in words)


def _blocks(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word.removeprefix(_USES) for word in words if word.startswith(_USES))


def _looked_up(texts: pd.Series, values: dict[str, Any]) -> pd.Series:
    """`Series.map` would spread dictionaries and tuples over columns."""
    return pd.Series([values[text] for text in texts], texts.index, object)
