"""The one table of words for questions and reasons. No decision reads them, so they may change.

The fields in braces are filled in by `report/phrasing.py` and `report/headlines.py`.
"""

from typing import NamedTuple

from omicsbench.core.contrasts import GRAPH, LAYER, SIGNAL
from omicsbench.core.features import CLINICAL
from omicsbench.core.reasons import CONFOUNDED, INCONCLUSIVE, NO, YES, Reason


class QuestionWords(NamedTuple):
    title: str
    # The conclusions, which a colon and the evidence follow.
    yes: str
    no: str
    not_shown: str
    not_tested: str
    evidence: str
    gainer: str = ""  # who "adds at most" so much; blank for no such advice
    section: str = ""  # the key of the section that lists it among its kind, if it has a headline
    change: str = ""  # what "rises by" so much, in that headline
    row: str = ""  # its name in that section's figure
    adjusted_for: str = ""  # in the test of the remainders


ADDITIONS = "additions"
FURTHER_QUESTIONS = "questions"
SECTIONS = {ADDITIONS: "What each kind of data adds", FURTHER_QUESTIONS: "Further questions"}

QUESTION_WORDS = {
    SIGNAL: QuestionWords(
        title="Is there a signal?",
        yes="There is a signal",
        no="There is no signal to speak of",
        not_shown="No signal was shown{allowance}",
        not_tested="Whether there is a signal is not known",
        evidence="{arm} scores {score}, where chance is {rival_score:.2f}.",
    ),
    CLINICAL: QuestionWords(
        title="Does it add to the clinical variables?",
        yes="The omics add to the clinical variables",
        no="The omics add less than {margin:g} to the clinical variables",
        not_shown="The omics were not shown to add to the clinical variables",
        not_tested="What the omics add to the clinical variables is not known",
        evidence="alone those score {rival_score:.2f}, and {arm} differs by {gain}.",
        gainer="A model with omics",
        section=ADDITIONS,
        change="With the omics, the best score",
        row="the omics, to the clinical variables",
        adjusted_for="the clinical variables",
    ),
    LAYER: QuestionWords(
        title="Does {subject} add to the other layers?",
        yes="The layer {subject} adds to the others",
        no="The layer {subject} adds less than {margin:g} to the others",
        not_shown="The layer {subject} was not shown to add to the others",
        not_tested="What the layer {subject} adds is not known",
        evidence="with it, {arm} changes by {gain}.",
        section=ADDITIONS,
        change="With it, the score",
        row="{subject}",
        adjusted_for="the score without the layer",
    ),
    GRAPH: QuestionWords(
        title="Is a graph model the best?",
        yes="A graph model beats the best graph-free one, {rival}",
        no="No graph model that found the planted effect beats the best graph-free one, {rival}, "
        "by {margin:g} or more",
        not_shown="No graph model was shown to beat the best graph-free one, {rival}",
        not_tested="Whether a graph model is the best is not known",
        evidence="{arm} differs from it by {gain}.",
        gainer="A graph model",
    ),
}
# For a question that was registered from outside, which brings only its title.
ANY_QUESTION = QuestionWords(
    title="{title}",
    yes="{title} Yes",
    no="{title} No, or by less than {margin:g}",
    not_shown="{title} That was not shown",
    not_tested="{title} That is not known",
    evidence="{arm} differs from {rival} by {gain}.",
    gainer="It",
    section=FURTHER_QUESTIONS,
    change="Against its rival, the score",
    row="{title}",
)

_TOO_FEW = "a test needs {minimum.patients} test patients and {minimum.of_each_kind} {counted_as}"
_RANKS_WELL = "ranks the patients better than chance"

# After a question's `not_tested`.
WHY_NOT_TESTED = {
    Reason.UNFINISHED: "models did not finish",
    Reason.TOO_FEW_PATIENTS: _TOO_FEW,
    Reason.NOT_USED: "no model used its graph",
}
# In place of the evidence.
OTHER_EVIDENCE = {Reason.NOTHING_TO_TAKE: "none of them took anything from its graph in any split."}
# In place of the signal's conclusion.
SIGNAL_OVERRULED = {
    Reason.BATCH: "The signal is that of {column!r}",
    Reason.MAY_BE_BATCH: "The signal may be that of {column!r}",
}
# Before the conclusion.
PREFACES = {
    Reason.SIGNAL_CONFOUNDED: "The signal is confounded, so this gain may be the batch's.",
}

# What the positive controls say. The keys are whether the whole graph's was found, and the part's.
_OF_THAT_SIZE = "would have found an effect of the planted size along the whole graph"
WOULD_HAVE_FOUND: dict[tuple[bool, ...], str] = {
    # A real pathway's genes are more loosely linked than the part's, and so harder still.
    (True, True): f"{_OF_THAT_SIZE}, or in a connected part as large as a pathway",
    (True, False): f"{_OF_THAT_SIZE}, but not one within a single pathway",
}
MISSED_BY_ALL = "no model found the effect that was planted along the whole of {unvouched}"
NO_POSITIVE_CONTROL = "no positive control shows that a model could have found a gain"
_OF_THE_MODEL = "so this speaks of the model and not of the graph"
MODEL_MISSED = f"but it missed the effect that was planted along the whole graph, {_OF_THE_MODEL}"
MODEL_UNCHECKED = f"but it has no positive control, {_OF_THE_MODEL}"

# After the evidence.
REMAINDER = "Adjusted for {adjusted_for}, its score still goes with the outcome (p {p})."
SMALL = "The gain is small: under {margin:g} as measured."
COMPLETE_CASES = "The test is of the {patients:,} patients who have every clinical value."
DOUBTS = {
    Reason.NO_REMAINDER: "But adjusted for {adjusted_for}, its score does not clearly go with the "
    "outcome, so it may only restate what is known, or stand in for missing values.",
    Reason.TOO_FEW_COMPLETE: "But too few patients have every value to adjust for {adjusted_for}; "
    "list fewer variables, and none that most patients lack.",
    Reason.NO_SHUFFLE: "But no shuffled graph was run, so any edges might do as well.",
    Reason.SHUFFLE_NOT_BEATEN: "But it does not clearly beat itself on a shuffled graph.",
    Reason.MISSED_PLANTED: f"But {MISSED_BY_ALL}, so a real one could be missed too.",
    Reason.NO_POSITIVE_CONTROL: f"But {NO_POSITIVE_CONTROL}.",
    Reason.AT_CHANCE: "But {arm} is not clearly above chance itself.",
    Reason.RANKS_WELL: f"Yet {{ranker}} {_RANKS_WELL} ({{ranking}}), so {{metric.label}} may be "
    "the wrong metric for this outcome.",
    Reason.METRIC_MAY_HIDE: "{metric.heading} can hide a weak signal here, and the "
    "{concordance.label} may be up to {most_concordance:.2f}.",
}

VERDICT_HEADLINES = {
    "helps": "The graph {graph} helps {model}.",
    "hurts": "The graph {graph} hurts {model}.",
    "no_difference": "The graph {graph} makes no difference to {model}.",
    "no_gain": "The graph {graph} adds nothing worth having to {model}.",
    "not_used": "{model} did not use the graph {graph}.",
    "inconclusive": "It is inconclusive whether the graph {graph} helps {model}.",
}
_NOT_WITHIN_LEVELS = "what the graph adds was not seen within the levels of {column!r}"
VERDICT_REASONS = {
    Reason.UNFINISHED: "trials failed or are missing, so the graph and its controls cannot be "
    "compared",
    Reason.TOO_FEW_PATIENTS: _TOO_FEW,
    Reason.NOT_USED: "the model took nothing from the graph in any split",
    Reason.NO_CONTROL: "no empty control was run",
    Reason.TOO_FEW_EDGES: "the graph has almost no edges among the selected genes",
    Reason.AHEAD: "it beats every control that was run ({controls})",
    Reason.BEHIND: "the same model does better with no edges",
    Reason.EQUIVALENT: "with and without it, scores are equivalent within ±{margin:g}",
    Reason.UNDER_MARGIN: "it adds less than {margin:g} to the same model with no edges",
    Reason.WITHIN_NOISE: "the difference from no edges is within the noise",
    Reason.SHUFFLE_NOT_BEATEN: "it does not clearly beat a shuffled graph ({unbeaten})",
    Reason.LOST_TO_CORRECTION: "the difference does not survive the correction for multiple tests",
    Reason.AT_CHANCE: "the model is not clearly above chance, with the graph or without",
    Reason.BATCH: _NOT_WITHIN_LEVELS,
    Reason.MAY_BE_BATCH: _NOT_WITHIN_LEVELS,
    Reason.SIGNAL_CONFOUNDED: "the signal is confounded, so what the graph adds may be the batch's",
}

RECOMMENDATION_REASONS = {
    Reason.UNFINISHED: "no model finished on every split",
    Reason.TOO_FEW_PATIENTS: _TOO_FEW,
    Reason.BATCH: "the models tell the batches apart, and not the patients within them",
    Reason.AT_CHANCE: "{nothing_is} clearly above chance",
    Reason.RANKS_WELL: "{nothing_is} clearly above chance in {metric.label}, though a model "
    + _RANKS_WELL,
    Reason.AHEAD: "it beats {simplest}, {role}, by {lead:.2f} {metric.label}",
    Reason.SIMPLEST: "it is {role}, and no other model clearly beats it",
    Reason.NOTHING_TO_ADD: "by the other answers, the omics add nothing to it that is worth having",
    Reason.ONLY_MODEL: "it is the only model that finished on every split",
    Reason.SIMPLEST_AT_CHANCE: "it is clearly above chance, and {role}, {simplest}, is not",
}
# Of the model that others must beat, by its family. Any other is "the best FAMILY model".
ROLES = {CLINICAL: "the baseline", "neural": "the best graph-free model"}
BATCH_CAVEAT = "some of its score may come from recognising a batch or site"

# The headlines, which need no glossary.
OPENINGS = {YES: "Yes.", NO: "No.", INCONCLUSIVE: "Not shown.", CONFOUNDED: "Misleading."}
NOT_TESTED = "It could not be tested."
OF_A_BATCH = "But the gain may come from recognising a batch or site."
_MAY_BE_MISSED = (
    "No model did clearly better than guessing, but a weak signal may have been missed."
)
SIGNAL_HEADLINES = {
    Reason.AHEAD: "The omics predict the outcome better than guessing does.",
    Reason.UNDER_MARGIN: "The omics predict the outcome hardly better than guessing does.",
    Reason.WITHIN_NOISE: _MAY_BE_MISSED,
    Reason.LOST_TO_CORRECTION: _MAY_BE_MISSED,
    Reason.METRIC_MAY_HIDE: _MAY_BE_MISSED,
    Reason.RANKS_WELL: "A model puts the patients in a better order than guessing does, but its "
    "{metric.label} does not show it; another metric may suit this outcome.",
    Reason.BATCH: "The models recognise {confounder}, and not the outcome within it.",
    Reason.MAY_BE_BATCH: "The outcome goes with {confounder}, and the two cannot be told apart.",
}
_RISES = "{change} rises by {difference:.2f}."
_CHANGES = "{change} changes by {difference_low:+z.2f} to {difference_high:+z.2f}"
SMALL_GAIN_HEADLINE = f"But the gain is small. {_CHANGES}."
GAIN_HEADLINES = {
    Reason.AHEAD: _RISES,
    Reason.NO_REMAINDER: f"{_CHANGES}; but that may only restate what is known.",
    Reason.TOO_FEW_COMPLETE: f"{_CHANGES}; but too few patients have every value to test that.",
    Reason.UNDER_MARGIN: "{change} rises by less than {margin:g}, if at all.",
    Reason.WITHIN_NOISE: f"{_CHANGES}; these patients cannot narrow that down.",
    Reason.LOST_TO_CORRECTION: f"{_CHANGES}; among several comparisons, that could be luck.",
    Reason.SHUFFLE_NOT_BEATEN: f"{_CHANGES}; but a shuffled control may do as well.",
    Reason.AT_CHANCE: f"{_CHANGES}; even so, it is not clearly better than guessing.",
    Reason.BATCH: f"{_RISES} {OF_A_BATCH}",
    Reason.MAY_BE_BATCH: f"{_CHANGES}; that may come from recognising a batch or site.",
    Reason.SIGNAL_CONFOUNDED: f"{_RISES} {OF_A_BATCH}",
}


def words_of(question: str) -> QuestionWords:
    return QUESTION_WORDS.get(question, ANY_QUESTION)
