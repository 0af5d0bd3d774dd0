"""A cohort's answers: is there a signal, and does a graph model beat the graph-free ones?"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from omicsbench.core.arms import NO_GRAPH, arm_name
from omicsbench.results.tables import Row
from omicsbench.stats.advice import advice_sentence, what_would_settle
from omicsbench.stats.arms import ArmKey, Arms
from omicsbench.stats.confounding import WithinBatches, within_batches
from omicsbench.stats.estimate import ALPHA, Estimate, holm

YES, NO, INCONCLUSIVE, CONFOUNDED = "yes", "no", "inconclusive", "confounded"


def signal(arms: Arms, batches: pd.DataFrame, *, margin: float) -> Row:
    """Whether any model is above chance. `batches` has the columns that go with the label."""
    if not (keys := arms.real()) or arms.design.untestable:
        reason = arms.design.untestable if keys else "no model finished on every split"
        return _open("signal", f"Whether there is a signal is not known: {reason}.")
    chance = arms.task.chance
    scores = {key: arms.design.estimate(arms.by_key[key].scores) for key in keys}
    leads = {key: replace(one, value=one.value - chance) for key, one in scores.items()}
    key, answer, p = _any_ahead(leads, margin)
    _, low, high = arms.score(key).columns("", *arms.task.metric.bounds).values()
    label = arms.task.metric.label
    evidence = (
        f"{arm_name(key.model, key.graph)} scores {scores[key].value:.2f} {label} (95% interval "
        f"{min(low, 0.99):.2f} to {high:.2f}), where chance is {chance:.2f}."
    )
    opening = {
        YES: "There is a signal:",
        NO: "There is no signal to speak of:",
        INCONCLUSIVE: f"No signal was shown{_among(keys)}:",
    }[answer]
    sentences = [opening, evidence]
    by_column = batches.set_index("sample").groupby("column")["level"] if answer == YES else ()
    checks = [within_batches(arms, key, column, levels) for column, levels in by_column]
    if checks:
        worst = max(checks, key=lambda one: (one.vanishes, one.is_undecidable, not one.survives))
        if worst.vanishes:
            answer, sentences[0] = CONFOUNDED, f"The signal is that of {worst.column!r}:"
        elif worst.is_undecidable:
            answer, sentences[0] = INCONCLUSIVE, f"The signal may be that of {worst.column!r}:"
        sentences.append(_on_batches(worst))
    row = _row("signal", answer, leads[key], p, " ".join(sentences))
    return row | {"difference_low": low - chance, "difference_high": high - chance, **key.named()}


def graph(arms: Arms, unused: Sequence[ArmKey], *, margin: float) -> Row | None:
    """Whether any graph model beats the best graph-free one. `unused` took nothing from theirs."""
    is_on_graph = {key.graph != NO_GRAPH for key in arms.by_key}
    if is_on_graph != {True, False}:
        return None
    baseline = arms.best([key for key in arms.real() if key.graph == NO_GRAPH])
    keys = [key for key in arms.real() if key.graph != NO_GRAPH and key not in unused]
    if arms.design.untestable or not (baseline and keys):
        lacking = "no model used its graph" if baseline and unused else "models did not finish"
        reason = arms.design.untestable or lacking
        return _open("graph", f"Whether a graph model is the best is not known: {reason}.")
    leads = {key: arms.difference(key, baseline) for key in keys}
    key, answer, p = _any_ahead(leads, margin)
    lead, name = leads[key], arm_name(key.model, key.graph)
    rival = f"the best graph-free one, {baseline.model}"
    opening = {
        YES: f"A graph model beats {rival}",
        NO: f"No graph model beats {rival}, by {margin:g} or more",
        INCONCLUSIVE: f"No graph model was shown to beat {rival}",
    }[answer]
    ends = lead.interval.columns("", *arms.task.metric.difference_bounds)
    sentence = (
        f"{opening}: {name} differs from it by {lead.value:+z.2f} {arms.task.metric.label} "
        f"(95% interval {ends['_low']:+z.2f} to {ends['_high']:+z.2f})."
    )
    if answer == INCONCLUSIVE:
        widest = max(keys, key=lambda one: leads[one].upper_bound)
        advice = what_would_settle(arms, widest, baseline, margin=margin)
        sentence += f" {advice_sentence(advice, 'A graph model')}"
    return _row("graph", answer, lead, p, sentence) | key.named()


def _any_ahead(leads: dict[ArmKey, Estimate], margin: float) -> tuple[ArmKey, str, float]:
    """The best of those that are clearly ahead, or else of all; the answer; and Holm's p."""
    adjusted = dict(
        zip(leads, holm([one.p if one.value > 0 else 1 for one in leads.values()]), strict=True)
    )
    ahead = [key for key in leads if adjusted[key] < ALPHA]
    key = max(sorted(ahead or leads), key=lambda one: leads[one].value)
    is_bounded = all(one.upper_bound < margin for one in leads.values())
    return key, YES if ahead else NO if is_bounded else INCONCLUSIVE, float(adjusted[key])


def _among(keys: list[ArmKey]) -> str:
    return f", allowing for the {len(keys)} models that were tried" if len(keys) > 1 else ""


def _on_batches(check: WithinBatches) -> str:
    if not check.exceptions:
        return f"Each {check.column!r} has a single class, so it decides the label outright."
    if pd.isna(check.within.value):
        return (
            f"No test part has two classes of one {check.column!r}, so they cannot be told apart."
        )
    value, low, high = check.within.interval.columns("", 0, 1).values()
    found = (
        f"The label goes with {check.column!r}. Within its levels the AUROC is {value:.2f} "
        f"({low:.2f} to {high:.2f}), against {check.overall:.2f} overall"
    )
    if check.survives or check.vanishes:
        return f"{found}."
    return f"{found}; too few pairs share a level, so signal and batch cannot be told apart."


def _row(question: str, answer: str, lead: Estimate, p: float, sentence: str) -> Row:
    evidence = lead.interval.columns("difference", -1, 1)
    return {"question": question, "answer": answer, **evidence, "p": p, "sentence": sentence}


def _open(question: str, sentence: str) -> Row:
    return {"question": question, "answer": INCONCLUSIVE, "sentence": sentence}
