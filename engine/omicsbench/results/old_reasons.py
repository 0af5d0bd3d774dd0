"""Gives reason codes to the answers of folders before version 6, which had only words.

The phrases here are those in users' files. They stay as they are, however report/ is reworded.
"""

import re
from collections.abc import Mapping

import pandas as pd

from omicsbench.core.contrasts import SIGNAL
from omicsbench.core.estimate import ALPHA
from omicsbench.core.reasons import CONFOUNDED, NO, YES, Reason
from omicsbench.results.tables import Row

# Up to the first colon that is not in a confounder's name.
_CONCLUSION = re.compile(r"""The signal (is|may be) that of ('.*?'|".*?"):|.*?:(?= )|.*""", re.S)

# By how the column `reason` begins.
_OF_VERDICTS = {
    "trials failed": Reason.UNFINISHED,
    "a test needs": Reason.TOO_FEW_PATIENTS,
    "the model took nothing": Reason.NOT_USED,
    "no empty control": Reason.NO_CONTROL,
    "the graph has almost no edges": Reason.TOO_FEW_EDGES,
    "it beats every control": Reason.AHEAD,
    "the same model does better": Reason.BEHIND,
    "with and without it": Reason.EQUIVALENT,
    "it adds less than": Reason.UNDER_MARGIN,
    "the difference from no edges": Reason.WITHIN_NOISE,
    "it does not clearly beat": Reason.SHUFFLE_NOT_BEATEN,
    "the difference does not survive": Reason.LOST_TO_CORRECTION,
    "the model is not clearly above chance": Reason.AT_CHANCE,
    "what the graph adds was not seen": Reason.MAY_BE_BATCH,
    "the signal is confounded": Reason.SIGNAL_CONFOUNDED,
}
_OF_RECOMMENDATIONS = {
    "no model finished": Reason.UNFINISHED,
    "a test needs": Reason.TOO_FEW_PATIENTS,
    "the models tell the batches apart": Reason.BATCH,
    "no model is clearly above chance in": Reason.RANKS_WELL,
    "no model is clearly above chance": Reason.AT_CHANCE,
    "neither omics nor clinical variables are clearly above chance in": Reason.RANKS_WELL,
    "neither omics nor clinical variables": Reason.AT_CHANCE,
    "the best": Reason.AT_CHANCE,
    "it beats": Reason.AHEAD,
    "it is the only model": Reason.ONLY_MODEL,
    "it is the": Reason.SIMPLEST,
    "it is clearly above chance": Reason.SIMPLEST_AT_CHANCE,
    "it scores best": Reason.SIMPLEST_AT_CHANCE,
}


def add_reason_codes(tables: Mapping[str, pd.DataFrame]) -> None:
    """To those of the tables that lack them."""
    for name, by_opening in (
        ("verdicts", _OF_VERDICTS),
        ("pooled", _OF_VERDICTS),
        ("recommendations", _OF_RECOMMENDATIONS),
    ):
        table = tables[name]
        if "reason_code" not in table:
            table["reason_code"] = [_code(str(reason), by_opening) for reason in table["reason"]]
    answers = tables["answers"]
    if "reason_code" not in answers:
        rows = answers.to_dict("records")
        answers["reason_code"] = [_reason_of_answer(row).value for row in rows]
        answers["conclusion"] = [_conclusion(row["sentence"]) for row in rows]


def _code(reason: str, by_opening: Mapping[str, Reason]) -> str | None:
    """None for a pooled row without a verdict."""
    codes = (code.value for opening, code in by_opening.items() if reason.startswith(opening))
    return next(codes, None)


def _conclusion(sentence: str) -> str:
    match = _CONCLUSION.match(sentence)
    assert match is not None
    return match[0]


def _reason_of_answer(row: Row) -> Reason:
    sentence = row["sentence"]
    if row["answer"] == YES:
        return Reason.AHEAD
    if row["answer"] == NO:
        return Reason.UNDER_MARGIN
    if row["answer"] == CONFOUNDED:
        is_the_signals = sentence.startswith("The signal is confounded, so")
        return Reason.SIGNAL_CONFOUNDED if is_the_signals else Reason.BATCH
    if pd.isna(row["p"]):
        if "is not known: a test needs" in sentence:
            return Reason.TOO_FEW_PATIENTS
        is_unused = "is not known: no model used its graph" in sentence
        return Reason.NOT_USED if is_unused else Reason.UNFINISHED
    if row["p"] < ALPHA:
        is_at_chance = sentence.endswith("is not clearly above chance itself.")
        return Reason.AT_CHANCE if is_at_chance else Reason.MAY_BE_BATCH
    if row["question"] == SIGNAL and "ranks the patients better than chance" in sentence:
        return Reason.RANKS_WELL
    if row["question"] == SIGNAL and "can hide a weak signal here" in sentence:
        return Reason.METRIC_MAY_HIDE
    return Reason.LOST_TO_CORRECTION if row["difference_low"] > 0 else Reason.WITHIN_NOISE
