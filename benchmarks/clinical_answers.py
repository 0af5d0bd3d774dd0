"""How often "the omics add" is said, rightly and wrongly, and what the recommendation loses.

    python benchmarks/clinical_answers.py DATA [nulls] [power] [advice] [layers]

The expression is real, and the outcomes are simulated. Each cohort draws 300 of the 769 tumours
of DATA/priors/brca_pam50, and the others are its fresh patients.
"""

import sys
from functools import cache
from itertools import product
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from harness import verdict
from in_process import fresh_scores, run_study
from omicsbench.core.arms import ArmKey
from omicsbench.core.cohort import Cohort
from omicsbench.core.features import CLINICAL, DATA
from omicsbench.core.layer import Covariates, Layer
from omicsbench.core.tasks import TASKS, Classification, Regression, Survival
from omicsbench.study.load import load_study

PATIENTS = 300
GENES = 400
SUBTYPE_RISKS = {"LumA": -1, "LumB": 0.7, "Her2": 1, "Basal": 1.2, "Normal": -1}
SUBTYPE_CODES = {"LumA": 2, "LumB": 1, "Her2": 4, "Basal": 3, "Normal": 5}
NULLS = ("skewed", "coded", "missing", "levels")
EFFECTS = (0, 0.3, 0.5, 0.75, 1)  # log odds per SD of what only the omics know
CLASSICAL = {"ridge": {}, "forest": {"trees": 100}, "blend": {"trees": 100}, "elastic_net": {}}
WITH_A_FOREST = {"ridge": {}, "forest": {"trees": 100}}
# What a log odds of 1 is worth in the other tasks, for gains of about one size.
WORTH = {"classification": 1, "regression": 0.5, "survival": 0.6}


@cache
def tumours(data):
    folder = Path(data, "priors/brca_pam50")
    expression = pd.read_csv(folder / "expression.csv.gz", index_col=0).iloc[:, :GENES]
    z = ((expression - expression.mean()) / expression.std()).to_numpy()
    factors = np.linalg.svd(z, full_matrices=False)[0] * len(z) ** 0.5
    return z, factors, pd.read_csv(folder / "samples.csv")["pam50"]


def omics_factor(data):
    """Two principal components of the expression, which no clinical variable follows."""
    _, factors, _ = tumours(data)
    return (factors[:, 1] + factors[:, 2]) / 2**0.5


def scenario(data, kind, rng, effect):
    """The clinical variables, and the log odds that they and the omics give."""
    _, factors, subtype = tumours(data)
    count = len(factors)
    age = rng.normal(size=count)
    clinical = {"age": (60 + 10 * age).round()}
    level = factors[:, 0] + 0.4 * rng.normal(size=count)
    if kind == "skewed":
        clinical["psa"] = np.exp(1.2 * level + 2).round(2)
        return clinical, 0.5 * age + 1.5 * level
    if kind == "missing":
        clinical["marker"] = np.where(rng.random(count) < 0.3, np.nan, level)
        return clinical, 0.5 * age + 1.5 * level
    if kind == "coded":
        clinical["subtype"] = subtype.map(SUBTYPE_CODES).to_numpy(float)
        return clinical, 0.5 * age + subtype.map(SUBTYPE_RISKS).to_numpy()
    if kind == "levels":  # 25 categories that the omics know, each with a risk of its own
        histology = (pd.Series(level).rank(pct=True) * 24.999).astype(int).to_numpy()
        clinical["histology"] = np.char.add("h", histology.astype(str))
        return clinical, 0.5 * age + (np.linspace(-1, 1, 25) + 0.3 * rng.normal(size=25))[histology]
    stage = np.digitize(0.5 * factors[:, 0] + rng.normal(size=count), [-0.75, 0, 0.75])
    clinical["stage"] = np.array(["I", "II", "III", "IV"])[stage]
    return clinical, 0.6 * age + 0.63 * (stage - 1.5) + effect * omics_factor(data)


def outcome(task, risk, rng):
    risk = WORTH[task] * risk
    if task == "classification":
        return Classification(("a", "b")), (rng.random(len(risk)) < expit(risk)).astype(np.int64)
    if task == "regression":
        return Regression(), risk + rng.normal(size=len(risk))
    times = rng.exponential(np.exp(-risk))
    ends = rng.exponential(1.5, len(risk))
    labels = np.c_[np.minimum(times, ends), times < ends]
    return Survival.of(labels), labels


def cohorts(layers, clinical, task, labels, rng):
    """All tumours in a random order, and the first of them."""
    order = rng.permutation(len(labels))
    genes = {name: tuple(f"g{n:04}" for n in range(z.shape[1])) for name, z in layers.items()}
    made = {name: Layer(genes[name], z) for name, z in layers.items()}
    if clinical:
        made[CLINICAL] = Layer((), np.empty((len(labels), 0)), Covariates(None, clinical))
    for rows in (order, order[:PATIENTS]):
        samples = tuple(f"s{number:03}" for number in range(len(rows)))
        of_rows = {name: layer.rows(rows) for name, layer in made.items()}
        yield Cohort(samples, of_rows, task, labels[rows], file_order=rows)


def study_of(models, layers, clinical, seed):
    files = dict.fromkeys(layers, __file__)  # which are never read
    data = files if len(files) > 1 else __file__
    keys = {"name": "simulated", "data": data, "label": "y", "clinical": list(clinical)}
    return load_study({"cohorts": [keys], "models": models, "splits": {"seed": seed}})


def one_cohort(data, part, task_name, kind, effect, number):
    rng = np.random.default_rng([number, TASKS.index(task_name), *kind.encode(), int(100 * effect)])
    clinical, risk = scenario(data, kind, rng, effect)
    layers = {DATA: tumours(data)[0]}
    everyone, cohort = cohorts(layers, clinical, *outcome(task_name, risk, rng), rng)
    study = study_of(WITH_A_FOREST if part == "nulls" else CLASSICAL, layers, clinical, number)

    def is_needed(variant):
        return part == "advice" or variant.with_clinical or variant.model == CLINICAL

    arms, answers, advice = run_study(study, cohort, study.splits.make(cohort), is_needed)
    row = {"task": task_name, "kind": kind, "effect": effect} | said(answers[CLINICAL])
    if part == "nulls":
        return row
    fresh = fresh_scores(study, everyone, PATIENTS, arms)
    row["ridge gains"] = fresh[ArmKey("ridge + clinical")] - fresh[ArmKey(CLINICAL)]
    true_scores = [true_score(everyone, of) for of in (risk, risk - effect * omics_factor(data))]
    row["possible"] = true_scores[0] - true_scores[1]
    if advice:
        # Where no model is recommended, a user would stay with the clinical variables.
        used = advice.arm or ArmKey(CLINICAL)
        row["loss"] = max(fresh.values()) - fresh[used]
        row["use clinical"] = used.model == CLINICAL
        row["none"] = advice.arm is None
    if advice and advice.arm:
        stated = advice.scores[cohort.task.metric.name]
        row["covers"] = float(stated.low <= fresh[used] <= stated.high)
        row["stated - fresh"] = stated.value - fresh[used]
    return row


def true_score(everyone, risk):
    """Of these log odds, in the order of the tumours' file."""
    risk = WORTH[everyone.task.name] * risk[everyone.file_order]
    predictions = expit(np.c_[-risk, risk]) if everyone.task.classes else risk[:, None]
    return float(everyone.task.metric.score(everyone.labels, predictions))


def one_with_layers(data, task_name, kind, number):
    """The second layer is noise, a noisy copy of the first, or mutations of which one matters."""
    rng = np.random.default_rng([number, TASKS.index(task_name), *kind.encode()])
    z, factors, _ = tumours(data)
    risk = 1.3 * factors[:, 1]
    second = (rng.random((len(z), 1000)) < rng.beta(1, 20, 1000)).astype(float)
    if kind == "copy":
        second = z + 2 * rng.normal(size=z.shape)
    if kind == "one gene":
        second[:, 0] = rng.random(len(z)) < 0.2
        risk = risk + 2.5 * second[:, 0] - 0.5
    layers = {"rna": z, "second": second}
    _, cohort = cohorts(layers, {}, *outcome(task_name, risk, rng), rng)
    study = study_of(["ridge"], layers, (), number)
    splits = study.splits.make(cohort)
    answers = run_study(study, cohort, splits, lambda variant: variant.without != "rna").answers
    return {"task": task_name, "kind": kind} | said(answers["layer:second"])


def said(answer):
    """`by difference` is without any correction, and for the leading model."""
    word = answer.reason.answer
    return {"yes": word == "yes", "no": word == "no", "by difference": answer.gain.is_positive}


def table(function, cases, by):
    with threadpool_limits(1), Pool() as pool:
        rows = pd.DataFrame(pool.starmap(function, cases, chunksize=1))
    means = rows.groupby(by, sort=False).mean(numeric_only=True)
    print(means.round(3).to_string(), f"\n{len(rows)} cohorts\n", flush=True)
    return rows


def nulls(data):
    cases = product([data], ["nulls"], TASKS, NULLS, [0], range(60))
    rows = table(one_cohort, cases, ["task", "kind"])
    return verdict(
        "at most 5% false in each task", rows.groupby("task")["yes"].mean().max() <= 0.05
    )


def power(data):
    """Of an effect from which the ridge gains about 0.02 AUROC on fresh patients."""
    cases = product([data], ["power"], ["classification"], ["gain"], [0.53], range(100, 200))
    rows = table(one_cohort, cases, ["task", "effect"])
    return verdict("half of the gains of 0.02 AUROC are found", rows["yes"].mean() >= 0.5)


def advice(data):
    cases = product([data], ["advice"], TASKS, ["gain"], EFFECTS, range(10))
    rows = table(one_cohort, cases, ["task", "effect"])
    by_task = rows.groupby("task", sort=False)[["loss", "covers", "stated - fresh"]].mean()
    print(by_task.round(4).to_string())
    return verdict("the recommendation loses at most 0.01", by_task["loss"].max() <= 0.01)


def layers(data):
    cases = product([data], TASKS, ("noise", "copy", "one gene"), range(2000, 2030))
    rows = table(one_with_layers, cases, ["task", "kind"])
    return verdict(
        "at most 5% false for a layer", rows["yes"][rows["kind"] != "one gene"].mean() <= 0.05
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (nulls, power, advice, layers)}
    folder, *names = sys.argv[1:]
    met = [parts[name](folder) for name in names or parts]
    sys.exit(not all(met))
