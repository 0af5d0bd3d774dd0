"""A cohort's answers: on its signal, its clinical variables, its layers and its graph models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from omicsbase.errors import some
from omicsbench.core.arms import NO_GRAPH, REAL, Variant, arm_name
from omicsbench.core.estimate import ALPHA, Estimate, holm
from omicsbench.core.features import CLINICAL
from omicsbench.core.metrics import ConfusionMetric
from omicsbench.results.tables import Row
from omicsbench.stats.advice import advice_sentence, what_would_settle
from omicsbench.stats.arms import ArmKey, Arms
from omicsbench.stats.confounding import WithinBatches, explaining_columns, worst_batch

YES, NO, INCONCLUSIVE, CONFOUNDED = "yes", "no", "inconclusive", "confounded"

# An answer has no column for why it is open, so its readers look for these in its sentence.
RANKS_WELL = "ranks the patients better than chance"
STILL_AT_CHANCE = "is not clearly above chance itself"
MAY_BE_A_BATCH = "the gain may be that of"

BATCH_CAVEAT = "some of its score may come from recognising a batch or site"

_UNFINISHED = "models did not finish"


def signal(arms: Arms, batches: pd.DataFrame, *, margin: float) -> Row:
    """Whether any model is above chance. `batches` has the columns that go with the label."""
    if not (keys := arms.real()) or arms.design.untestable:
        reason = arms.design.untestable if keys else "no model finished on every split"
        return _open("signal", f"Whether there is a signal is not known: {reason}.")
    chance = arms.task.chance
    scores = {key: arms.design.estimate(arms.by_key[key].scores) for key in keys}
    leads = {key: replace(one, value=one.value - chance) for key, one in scores.items()}
    key, answer, p = _any_ahead(leads, margin)
    if answer == NO and arms.unfinished():
        return _open("signal", f"Whether there is a signal is not known: {_UNFINISHED}.")
    if order := _right_order(arms, margin) if answer == NO else "":
        answer = INCONCLUSIVE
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
    sentences = [opening, evidence, order] if order else [opening, evidence]
    confounder = None
    if answer == YES and (worst := worst_batch(arms, key, batches)):
        if worst.vanishes:
            answer, sentences[0] = CONFOUNDED, f"The signal is that of {worst.column!r}:"
        elif not worst.survives:
            answer, sentences[0] = INCONCLUSIVE, f"The signal may be that of {worst.column!r}:"
        confounder = None if answer == YES else worst.column
        sentences.append(_on_batches(worst, arms.task.concordance.label))
    if answer == YES and (explaining := explaining_columns(arms, key, batches)):
        confounder = explaining[0].column
        sentences.append(_on_other_columns(explaining, arms.task.concordance.label))
    row = _row(arms, "signal", answer, leads[key], p, " ".join(sentences))
    row |= {"difference_low": low - chance, "difference_high": high - chance}
    return row | key.named() | {"confounder": confounder}


def graph(
    arms: Arms, unused: Sequence[ArmKey], *, margin: float, batches: pd.DataFrame | None = None
) -> Row | None:
    """Whether any graph model beats the best graph-free one. `unused` took nothing from theirs."""
    is_on_graph = {key.graph != NO_GRAPH for key in arms.by_key}
    if is_on_graph != {True, False}:
        return None
    baseline = arms.best([key for key in arms.real() if key.graph == NO_GRAPH])
    keys = [key for key in arms.real() if key.graph != NO_GRAPH and key not in unused]
    if arms.design.untestable or not (baseline and keys):
        lacking = "no model used its graph" if baseline and unused else _UNFINISHED
        reason = arms.design.untestable or lacking
        return _open("graph", f"Whether a graph model is the best is not known: {reason}.")
    leads = {key: arms.difference(key, baseline) for key in keys}
    key, answer, p = _any_ahead(leads, margin)
    if answer == NO and any(one.graph != NO_GRAPH for one in arms.unfinished()):
        return _open("graph", f"Whether a graph model is the best is not known: {_UNFINISHED}.")
    answer, doubt = _checked(answer, arms, key, baseline, batches)
    lead, name = leads[key], arm_name(key.model, key.graph)
    rival = f"the best graph-free one, {baseline.model}"
    opening = {
        YES: f"A graph model beats {rival}",
        NO: f"No graph model beats {rival}, by {margin:g} or more",
    }.get(answer, f"No graph model was shown to beat {rival}")
    sentence = f"{opening}: {name} differs from it by {_by(arms, lead)}.{doubt}"
    if answer == INCONCLUSIVE and not doubt:
        widest = max(keys, key=lambda one: leads[one].upper_bound)
        advice = what_would_settle(arms, widest, baseline, margin=margin)
        sentence += f" {advice_sentence(advice, 'A graph model')}"
    return _row(arms, "graph", answer, lead, p, sentence) | key.named()


def clinical(
    arms: Arms,
    variants: Mapping[str, Variant],
    *,
    margin: float,
    batches: pd.DataFrame | None = None,
) -> Row:
    """Whether any model with omics and clinical variables beats the clinical ones alone."""
    baseline = ArmKey(CLINICAL, NO_GRAPH, REAL)
    joint = arms.only({name for name, one in variants.items() if one.with_clinical})
    keys, unknown = joint.real(), "What the omics add to the clinical variables is not known"
    if arms.design.untestable or not keys or baseline not in arms.real():
        return _open(CLINICAL, f"{unknown}: {arms.design.untestable or _UNFINISHED}.")
    leads = {key: arms.difference(key, baseline) for key in keys}
    key, answer, p = _any_ahead(leads, margin)
    if answer == NO and joint.unfinished():
        return _open(CLINICAL, f"{unknown}: {_UNFINISHED}.")
    answer, doubt = _checked(answer, arms, key, baseline, batches)
    opening = {
        YES: "The omics add to the clinical variables",
        NO: f"The omics add less than {margin:g} to the clinical variables",
    }.get(answer, "The omics were not shown to add to the clinical variables")
    sentence = (
        f"{opening}: alone those score {arms.score(baseline).value:.2f}, and "
        f"{arm_name(key.model, key.graph)} differs by {_by(arms, leads[key])}.{doubt}"
    )
    if answer == INCONCLUSIVE and not doubt:
        widest = max(keys, key=lambda one: leads[one].upper_bound)
        advice = what_would_settle(arms, widest, baseline, margin=margin)
        sentence += f" {advice_sentence(advice, 'A model with omics')}"
    return _row(arms, CLINICAL, answer, leads[key], p, sentence) | key.named()


def layers(
    arms: Arms,
    variants: Mapping[str, Variant],
    *,
    margin: float,
    batches: pd.DataFrame | None = None,
) -> list[Row]:
    """What each layer adds to the others, by one model with it and without it."""
    pairs = {
        one.without: [ArmKey(model, NO_GRAPH, REAL) for model in (one.model, name)]
        for name, one in variants.items()
        if one.without
    }
    can_test = not arms.design.untestable
    leads = {
        layer: arms.difference(*keys)
        for layer, keys in pairs.items()
        if can_test and set(keys) <= set(arms.real())
    }
    adjusted = dict(
        zip(leads, holm([one.p if one.value > 0 else 1 for one in leads.values()]), strict=True)
    )
    rows = []
    for layer, (whole, without) in pairs.items():
        if (lead := leads.get(layer)) is None:
            reason = arms.design.untestable or _UNFINISHED
            rows.append(
                _open(f"layer:{layer}", f"What the layer {layer} adds is not known: {reason}.")
            )
            continue
        answer = (
            YES if adjusted[layer] < ALPHA else NO if lead.upper_bound < margin else INCONCLUSIVE
        )
        answer, doubt = _checked(answer, arms, whole, without, batches)
        claim = {
            YES: "adds",
            NO: f"adds less than {margin:g}",
        }.get(answer, "was not shown to add")
        sentence = (
            f"The layer {layer} {claim} to the others: with it, {whole.model} changes by "
            f"{_by(arms, lead)}.{doubt}"
        )
        rows.append(
            _row(arms, f"layer:{layer}", answer, lead, adjusted[layer], sentence) | whole.named()
        )
    return rows


def unless_confounded(addition: Row, signal: Row) -> Row:
    """A model gains by a batch as it does by the patients' own values."""
    if addition["answer"] != YES or signal["answer"] != CONFOUNDED:
        return addition
    doubt = "The signal is confounded, so this gain may be the batch's."
    return addition | {"answer": CONFOUNDED, "sentence": f"{doubt} {addition['sentence']}"}


def may_rest_on_a_batch(answer: Row) -> bool:
    """Whether a signal or a gain was found, and then put down to a batch or left in doubt."""
    if answer["question"] == "signal":
        return answer["answer"] != YES and answer.get("p", 1) < ALPHA
    return MAY_BE_A_BATCH in answer["sentence"]


def _checked(
    answer: str, arms: Arms, key: ArmKey, rival: ArmKey, batches: pd.DataFrame | None
) -> tuple[str, str]:
    """What is left of the answer that `key` gains, and any sentence to append."""
    if answer != YES:
        return answer, ""
    # Noise beats a rival that is below chance, as by its calls or at a site with another mean.
    if not arms.above_chance(key):
        return INCONCLUSIVE, f" But {arm_name(key.model, key.graph)} {STILL_AT_CHANCE}."
    # A signal may hold within batches while all that is added to it is the batch.
    check = worst_batch(arms, key, batches, rival)
    if check is None or check.survives:
        return YES, ""
    found = "too few pairs share a level to tell"
    if check.exceptions and pd.notna(check.within.value):
        value, low, high = check.within.interval.columns("", -1, 1).values()
        found = (
            f"within its levels the {arms.task.concordance.label} changes by {value:+z.2f} "
            f"({low:+z.2f} to {high:+z.2f}), against {check.overall:+z.2f} overall"
        )
    if not check.is_in_doubt:
        return YES, f" The label goes with {check.column!r}: {found}."
    doubt = f" But {MAY_BE_A_BATCH} {check.column!r}, which goes with the label: {found}."
    return CONFOUNDED if check.vanishes else INCONCLUSIVE, doubt


def _by(arms: Arms, lead: Estimate) -> str:
    value, low, high = lead.interval.columns("", *arms.task.metric.difference_bounds).values()
    return f"{value:+z.2f} {arms.task.metric.label} (95% interval {low:+z.2f} to {high:+z.2f})"


def _any_ahead(leads: dict[ArmKey, Estimate], margin: float) -> tuple[ArmKey, str, float]:
    """The best of those that are clearly ahead, or else of all; the answer; and Holm's p."""
    adjusted = dict(
        zip(leads, holm([one.p if one.value > 0 else 1 for one in leads.values()]), strict=True)
    )
    ahead = [key for key in leads if adjusted[key] < ALPHA]
    key = max(sorted(ahead or leads), key=lambda one: leads[one].value)
    is_bounded = all(one.upper_bound < margin for one in leads.values())
    return key, YES if ahead else NO if is_bounded else INCONCLUSIVE, float(adjusted[key])


def _right_order(arms: Arms, margin: float) -> str:
    """A sentence if the order in which some model puts the patients rules out "no signal".

    One extreme outcome sinks every R², and a class that is never called every F1.
    """
    metric, design = arms.task.concordance, arms.design
    scores = {k: design.estimate(design.scores(arms.by_key[k].chosen, metric)) for k in arms.real()}
    leads = {key: replace(one, value=one.value - 0.5) for key, one in scores.items()}
    key, answer, _ = _any_ahead(leads, margin)
    # The best use of a weak signal is below chance in F1 with a rare class, and in R² at a site
    # with a mean of its own.
    deciding = arms.task.metric
    may_hide = isinstance(deciding, ConfusionMetric) or (deciding.name == "r2" and design.by_size)
    if answer == INCONCLUSIVE and may_hide:
        most = min(max(one.upper_bound for one in scores.values()), 1)
        return (
            f"{deciding.heading} can hide a weak signal here, and the {metric.label} may be up to "
            f"{most:.2f}."
        )
    if answer != YES:
        return ""
    value, low, high = scores[key].interval.columns("", 0, 1).values()
    return (
        f"Yet {arm_name(key.model, key.graph)} {RANKS_WELL} "
        f"({metric.label} {value:.2f}, {low:.2f} to {high:.2f}), so {arms.task.metric.label} may "
        "be the wrong metric for this outcome."
    )


def _among(keys: list[ArmKey]) -> str:
    return f", allowing for the {len(keys)} models that were tried" if len(keys) > 1 else ""


def _on_batches(check: WithinBatches, label: str) -> str:
    if not check.exceptions:
        return f"Each {check.column!r} has a single outcome, so it decides the label outright."
    if pd.isna(check.within.value):
        return f"No test part has a pair to compare within one {check.column!r}."
    value, low, high = check.within.interval.columns("", 0, 1).values()
    found = (
        f"The label goes with {check.column!r}. Within its levels the {label} is {value:.2f} "
        f"({low:.2f} to {high:.2f}), against {check.overall:.2f} overall"
    )
    if check.vanishes and check.does_as_well:
        return f"{found}, and it alone ranks the patients as well."
    if check.survives or check.vanishes:
        return f"{found}."
    return f"{found}; too few pairs share a level, so signal and batch cannot be told apart."


def _on_other_columns(checks: list[WithinBatches], label: str) -> str:
    first, *others = checks
    value, low, high = first.within.interval.columns("", 0, 1).values()
    sentence = (
        f"But it vanishes within the levels of {first.column!r}, which may be a batch or biology. "
        f"There the {label} is {value:.2f} ({low:.2f} to {high:.2f}), against {first.overall:.2f} "
        "overall."
    )
    if others:
        names = some([check.column for check in others], len(others))
        sentence += f" It also vanishes within those of {names}."
    return sentence


def _row(arms: Arms, question: str, answer: str, lead: Estimate, p: float, sentence: str) -> Row:
    evidence = lead.interval.columns("difference", *arms.task.metric.difference_bounds)
    return {"question": question, "answer": answer, **evidence, "p": p, "sentence": sentence}


def _open(question: str, sentence: str) -> Row:
    return {"question": question, "answer": INCONCLUSIVE, "sentence": sentence}
