"""The methods, written from the study that ran, in enough detail to repeat it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from omicsbase.errors import counted
from omicsbench.core.contrasts import LAYER, VERDICT, Contrast
from omicsbench.core.features import CLINICAL
from omicsbench.core.plantings import LEAST_CARRIER_AUROC, PART, WHOLE
from omicsbench.core.tasks import Classification, Survival
from omicsbench.datasets.ogbench.cohorts import CITATION
from omicsbench.models.catalog import MODELS
from omicsbench.report.blocks import CohortView
from omicsbench.report.cohort_methods import cohort_paragraph
from omicsbench.report.sentences import listed
from omicsbench.results.manifest import Keys, Manifest, StoredSplits
from omicsbench.results.results import StoredResults

_NOT_AXES = ("kind", "class", "source_hash", "nodes")
_CITED_CONTROLS = {"rewired": "rewired (Maslov and Sneppen, 2002)"}


def methods(results: StoredResults) -> list[str]:
    manifest = results.typed_manifest
    software = listed(f"{package} {version}" for package, version in manifest.versions.items())
    further = "further " if any(cohort.leak for cohort in manifest.cohorts.values()) else ""
    return [
        *(cohort_paragraph(CohortView(results, name)) for name in manifest.cohorts),
        f"{_splits(manifest.study.splits)} All {further}preparation, gene selection and "
        "co-expression graphs were fitted on each split's training patients only.",
        _models(results),
        _tests(results),
        f"The study has {_trials(results)}, run with {software}. "
        f"The protocol extends that of OgBench ({CITATION}).",
    ]


def _trials(results: StoredResults) -> str:
    finished = counted(len(results.trials) - len(results.failed), "finished trial")
    planned = results.plan["trial_id"].nunique()
    return finished if results.complete else f"{finished} of {planned:,} planned"


def _splits(rule: StoredSplits) -> str:
    if rule.ogbench:
        return "Patients were split once, 70:15:15 and unstratified, as in OgBench."
    if rule.column:
        return f"Patients were split once, by the column {rule.column}."
    kept = f"and a fifth of the other patients was kept for validation (seed {rule.seed})."
    if rule.leave_out:
        return f"Each value of {rule.leave_out} was the test part once, {kept}"
    return (
        f"Patients were tested by stratified {rule.folds}-fold cross-validation with "
        f"{counted(rule.repeats, 'repeat')}, {kept}"
    )


def _models(results: StoredResults) -> str:
    manifest = results.typed_manifest
    study = manifest.study
    tasks = {task.name: task for task in manifest.tasks}
    planned = set(results.plan["model"])
    models = {name: axes for name, axes in study.models.items() if name in planned}
    text = f"The models were {listed(_model(name, axes) for name, axes in models.items())}."
    if study.search:
        text += (
            f" Of each grid, {study.search['samples']} settings were drawn at random "
            f"(seed {study.search['seed']})."
        )
    if any("lr" in axes for axes in models.values()):
        text += f" Networks were trained by AdamW, in {manifest.precision} precision."
        for name, task in tasks.items():
            text += f" In {name}, their loss was {task.loss.rstrip(',')}."
    if Classification.name in tasks:
        text += (
            " A patient's call was the class to which a model gave the highest probability, "
            "without calibration; built-in models weighted the classes equally."
        )
    if Survival.name in tasks:
        text += " Survival models assume proportional hazards (Cox, 1972)."
    metrics = listed(dict.fromkeys(task.metric.label for task in manifest.tasks), "or")
    text += (
        f" The training seeds were {listed(study.seeds)}. In each split, a model chose its "
        f"settings by validation {metrics}, and was scored on the test patients."
    )
    is_validated = results.trials.filter(like="validation_").notna().any(axis=1)
    unvalidated = set(results.trials["model"][(results.trials["status"] == "ok") & ~is_validated])
    if names := [name for name in models if name in unvalidated]:
        text += f" With nothing to choose, {listed(names)} also trained on the validation patients."
    return text


def _model(name: str, axes: Keys) -> str:
    kind = axes.get("kind", "" if "class" in axes else name)
    details = []
    if kind and kind != name:
        details.append(kind)
    if "class" in axes:
        details.append(f"{axes['class']}, code {axes['source_hash'][:8]}")
    if kind in MODELS and MODELS[kind].citation:
        details.append(MODELS[kind].citation)
    details += [f"{key} {_axis(values)}" for key, values in axes.items() if key not in _NOT_AXES]
    return f"{name} ({'; '.join(details)})" if details else name


def _axis(values: object) -> str:
    if isinstance(values, dict):
        return f"{values['min']:g} to {values['max']:g}"
    if not isinstance(values, list):
        return str(values)
    texts = [value if isinstance(value, str) else json.dumps(value) for value in values]
    return listed(texts, "or")


def _tests(results: StoredResults) -> str:
    manifest = results.typed_manifest
    parts = [*_intervals(manifest), *_questions(results)]
    if (results.pooled["cohorts"] > 1).any():
        parts.append(
            "Cohorts were pooled by random effects (Paule and Mandel, 1982; Hartung and Knapp, "
            "2001)."
        )
    if files := [PurePath(path).name for path in results.manifest["study"]["gene_sets"]]:
        parts.append(f"Gene sets came from {listed(files)}.")
    parts.append(
        "The intervals shown are not corrected for multiple tests. The recommended model's score "
        "is corrected for its choice by a bootstrap over patients (after Tsamardinos et al., 2018)."
    )
    return " ".join(parts)


def _intervals(manifest: Manifest) -> Iterator[str]:
    splits = manifest.study.splits
    has_survival = any(task.name == Survival.name for task in manifest.tasks)
    influence = "They come from each one's influence on the score"
    if any(task.metric.name == "auroc" for task in manifest.tasks):
        influence += ", which for AUROC is DeLong's (DeLong et al., 1988)"
    yield "Intervals and tests take the patient, or the group, as the unit."
    if splits.column or splits.ogbench:
        yield f"{influence}, and hold for the models fitted on this one training set."
    else:
        in_survival = " and in upper bounds for survival" if has_survival else ""
        yield (
            f"{influence}, summed over the splits. Since patients also train the models, the "
            "variance was doubled, or tripled between models that do not share their genes"
            f"{in_survival}."
        )
    if has_survival:
        yield "The C-index is Harrell's (Harrell et al., 1982)."


def _questions(results: StoredResults) -> Iterator[str]:
    manifest = results.typed_manifest
    study = manifest.study
    asked: dict[str, list[Contrast]] = defaultdict(list)
    for cohort in manifest.cohorts.values():
        for contrast in cohort.contrasts:
            asked[contrast.question].append(contrast)

    yield (
        "There is a signal when a model on the omics alone beats chance, at a two-sided 0.05 "
        "after Holm's correction (Holm, 1979) over the models."
    )
    if len(results.batches):
        yield (
            "Where a batch, the sequencing depth or another category went with the outcome, the "
            "signal was scored again on the pairs of patients who shared a level."
        )
    if CLINICAL in asked:
        yield (
            "What the omics add is the difference between a model on both and a regression on the "
            "clinical variables alone, which is the model clinical."
        )
    if LAYER in asked:
        judges = dict.fromkeys(contrast.arm.model for contrast in asked[LAYER])
        yield (
            f"What a layer adds is the difference between {listed(judges, 'or')} on all layers "
            "and the same model without that layer."
        )
    of_additions = [*asked.get(CLINICAL, ()), *asked.get(LAYER, ())]
    if any(contrast.by_remainders for contrast in of_additions):
        yield (
            "Such a gain was tested by the covariance of the held-out score with the outcome, both "
            "adjusted for the clinical variables, among patients who had them all, or for the "
            "score without the layer (Lundborg et al., 2024). The level was a two-sided 0.05, "
            "corrected by the largest statistic over the models and layers (Westfall and Young, "
            "1993)."
        )
    elif of_additions:
        yield "Such a gain was tested as the signal was."
    if VERDICT in asked and study.controls:
        controls = listed(_CITED_CONTROLS.get(control, control) for control in study.controls)
        yield (
            f"Each graph was compared with its {controls} controls, drawn anew per split. It "
            "helps when it beats all of them, at a two-sided 0.05 after Holm's correction "
            "over the cohort's models and graphs, "
            "and makes no difference when the 90% interval against no edges lies within "
            f"±{study.margin:g}. It brings no gain when that interval ends below {study.margin:g}."
        )
    if any(facts.subsets for facts in manifest.cohorts.values()):
        yield (
            "For the subsets, each split selected fewer genes, or kept a stratified random share "
            "of its training and validation patients, on whom all preparation was fitted anew."
        )
    if len(results.planted):
        yield (
            "As positive controls, each graph model was also trained with and without its graph on "
            "the first repeat of the splits, under a shuffled outcome. Before genes were selected, "
            "the z-scores Z of about half of the patients, by that outcome, were replaced by "
            "Z + s Z Â, with the graph's normalised adjacency Â and each gene's mean and SD "
            f"restored: {_strengths(results)}. Only a model that found the effect along the "
            "whole graph could show that a graph does not help: it had to beat itself with no "
            "edges, and to tell the altered patients from the others with an AUROC of at least "
            f"{LEAST_CARRIER_AUROC:g}."
        )
    for question in manifest.titles:
        if pairs := dict.fromkeys(map(_pair, asked[question])):
            yield (
                f"The question {question} compared {listed(pairs)}, by the same test and with "
                "Holm's correction over a cohort's comparisons."
            )


def _strengths(results: StoredResults) -> str:
    places = {WHOLE: "along the whole graph", PART: "among up to 100 neighbouring genes"}
    clauses = []
    for effect, rows in results.planted.groupby("effect", sort=False):
        means = rows.groupby("graph", sort=False)["strength"].mean()
        of_graphs = listed(f"{strength:.2f} for {graph}" for graph, strength in means.items())
        clauses.append(f"{places[effect]}, with a mean s of {of_graphs}")
    return "; and ".join(clauses)


def _pair(contrast: Contrast) -> str:
    rivals = [rival.name for rival in contrast.rivals] or ["chance"]
    the_best = "the best of " if len(rivals) > 1 else ""
    return f"{contrast.arm.name} with {the_best}{listed(rivals)}"
