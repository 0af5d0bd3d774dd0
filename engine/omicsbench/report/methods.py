"""The methods, written from the study that ran, in enough detail to repeat it."""

import json
from pathlib import PurePath
from typing import Any

from omicsbase.errors import counted
from omicsbench.core.tasks import Classification, Survival
from omicsbench.datasets.ogbench.cohorts import CITATION
from omicsbench.models.catalog import MODELS
from omicsbench.report.blocks import CohortView
from omicsbench.report.cohort_methods import cohort_paragraph
from omicsbench.report.sentences import listed
from omicsbench.results.manifest import StoredSplits
from omicsbench.results.results import Results

_NOT_AXES = ("kind", "class", "source_hash", "nodes")


def methods(results: Results) -> list[str]:
    manifest = results.typed_manifest
    software = listed(f"{package} {version}" for package, version in manifest.versions.items())
    further = "further " if any(one.leak for one in manifest.cohorts.values()) else ""
    return [
        *(cohort_paragraph(CohortView(results, name)) for name in manifest.cohorts),
        f"{_splits(manifest.study.splits)} All {further}preparation, gene selection and "
        "co-expression graphs were fitted on each split's training patients only.",
        _models(results),
        _tests(results),
        f"The study has {_trials(results)}, run with {software}. "
        f"The protocol extends that of OgBench ({CITATION}).",
    ]


def _trials(results: Results) -> str:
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


def _models(results: Results) -> str:
    manifest, ran = results.typed_manifest, set(results.plan["model"])
    study, tasks = manifest.study, {one.task.name: one.task for one in manifest.cohorts.values()}
    models = {name: axes for name, axes in study.models.items() if name in ran}
    text = f"The models were {listed(_model(*one) for one in models.items())}."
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
    metrics = listed(
        dict.fromkeys(one.task.metric.label for one in manifest.cohorts.values()), "or"
    )
    text += (
        f" The training seeds were {listed(study.seeds)}. In each split, a model chose its "
        f"settings by validation {metrics}, and was scored on the test patients."
    )
    validated = results.trials.filter(like="validation_").notna().any(axis=1)
    is_unvalidated = (results.trials["status"] == "ok") & ~validated
    if whole := [name for name in models if name in set(results.trials["model"][is_unvalidated])]:
        text += f" With nothing to choose, {listed(whole)} also trained on the validation patients."
    return text


def _model(name: str, axes: dict[str, Any]) -> str:
    kind = axes.get("kind", "" if "class" in axes else name)
    details = [kind] if kind and kind != name else []
    details += [f"{axes['class']}, code {axes['source_hash'][:8]}"] if "class" in axes else []
    details += [citation] if kind in MODELS and (citation := MODELS[kind].citation) else []
    details += [f"{key} {_axis(one)}" for key, one in axes.items() if key not in _NOT_AXES]
    return f"{name} ({'; '.join(details)})" if details else name


def _axis(values: Any) -> str:
    if isinstance(values, dict):
        return f"{values['min']:g} to {values['max']:g}"
    if not isinstance(values, list):
        return str(values)
    return listed((one if isinstance(one, str) else json.dumps(one) for one in values), "or")


def _tests(results: Results) -> str:
    study, cohorts = results.typed_manifest.study, results.typed_manifest.cohorts.values()
    has_survival = any(isinstance(one.task, Survival) for one in cohorts)
    text = (
        "Intervals and tests take the patient, or the group, as the unit. They come from each "
        "one's influence on the score"
    )
    if any(one.metric == "auroc" for one in cohorts):
        text += ", which for AUROC is DeLong's (DeLong et al., 1988)"
    if study.splits.column or study.splits.ogbench:
        text += ", and hold for the models fitted on this one training set."
    else:
        text += (
            ", summed over the splits. Since patients also train the models, the variance was "
            "doubled, or tripled between models that do not share their genes"
            f"{' and in upper bounds for survival' * has_survival}."
        )
    if has_survival:
        text += " The C-index is Harrell's (Harrell et al., 1982)."
    text += (
        " There is a signal when a model on the omics alone beats chance, at a two-sided 0.05 "
        "after Holm's correction (Holm, 1979) over the models."
    )
    if len(results.batches):
        text += (
            " Where a batch, the sequencing depth or another category went with the outcome, the "
            "signal was scored again on the pairs of patients who shared a level."
        )
    variants = [variant for one in cohorts for variant in one.variants.values()]
    if any(one.with_clinical for one in variants):
        text += (
            " The omics add to the clinical variables when a model on both likewise beats a "
            "regression on the clinical variables alone, which is the model clinical."
        )
    if ablated := dict.fromkeys(one.model for one in variants if one.without):
        text += (
            f" A layer adds to the others when {listed(ablated)} on all layers beats itself "
            "without that layer, after the same correction over the layers."
        )
    if len(results.verdicts) and study.controls:
        rewired = "rewired (Maslov and Sneppen, 2002)"
        controls = listed(rewired if one == "rewired" else one for one in study.controls)
        text += (
            f" Each graph was compared with its {controls} controls, drawn anew per split. It "
            "helps when it beats all of them, at a two-sided 0.05 after Holm's correction "
            "over the cohort's models and graphs, "
            "and makes no difference when the 90% interval against no edges lies within "
            f"±{study.margin:g}. It brings no gain when that interval ends below {study.margin:g}."
        )
    if (results.pooled["cohorts"] > 1).any():
        text += (
            " Cohorts were pooled by random effects (Paule and Mandel, 1982; Hartung and Knapp, "
            "2001)."
        )
    if files := [PurePath(one).name for one in results.manifest["study"]["gene_sets"]]:
        text += f" Gene sets came from {listed(files)}."
    return (
        f"{text} The intervals shown are not corrected for multiple tests. The recommended "
        "model's score is corrected for its choice by a bootstrap over patients (after "
        "Tsamardinos et al., 2018)."
    )
