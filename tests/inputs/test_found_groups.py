"""Samples that belong together are found from their values, and kept on one side of each split."""

import numpy as np
import pandas as pd
import pytest

import omicsbench
from omicsbench import InputError
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.study.load import load_study
from support import read_files, shared_data

PATIENTS = np.arange(80) // 2


def tables(noise, patients=PATIENTS, names=None, genes=400, **columns):
    """The genes say nothing about the label. A patient's samples differ by `noise` SDs."""
    rng = np.random.default_rng(0)
    own = rng.normal(8, 1, (patients.max() + 1, genes))[patients]
    ids = pd.Index(names or [f"S{n:03}" for n in range(len(patients))], name="sample")
    data = pd.DataFrame(own + rng.normal(0, noise, own.shape), ids).add_prefix("G")
    return data, pd.DataFrame({"status": np.where(patients % 2, "case", "control"), **columns}, ids)


def patients_of(cohort):
    return pd.factorize(cohort.group_numbers()[cohort.file_order])[0].tolist()


def inputs_of(data, samples, splits, **keys):
    cohort = {"name": "toy", "data": data, "samples": samples, "label": "status", **keys}
    return read_inputs(load_study({"cohorts": [cohort], "splits": splits}))[0]


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize(
    "patients",
    [PATIENTS, np.arange(90) // 3, np.arange(96) // 8, np.r_[np.arange(60), 3, 17, 17]],
    ids=["pairs", "triples", "eights", "a few"],
)
def test_copies_and_replicates_under_other_ids_are_grouped(noise, patients):
    cohort = read_files(*tables(noise, patients))
    assert patients_of(cohort) == patients.tolist()
    assert "near-duplicates" in cohort.notes[-1]
    assert read_files(*tables(noise, patients), group="none").groups is None


def test_replicates_of_counts_are_found_whatever_their_depth():
    data, samples = tables(0.3)
    depth = np.random.default_rng(1).uniform(0.3, 3, (80, 1))
    assert patients_of(read_files((2**data * depth).round(), samples)) == PATIENTS.tolist()


@pytest.mark.parametrize(
    "form",
    [
        "P{0:02}_{1}",
        "{1}-{0}",
        "S{3}.P{0}.{1}",
        "P{0:02}{2}",
        "{2}{0:02}",
        "V{4}P{0}",
        "1{0:02}0{4}",
        "run {3} of P{0} x",
    ],
)
def test_a_stem_of_the_names_groups_samples_that_are_alike(form):
    names = [
        form.format(n // 2, ("pre", "post")[n % 2], "TN"[n % 2], n, n % 2 + 1) for n in range(80)
    ]
    assert patients_of(read_files(*tables(2, names=names))) == PATIENTS.tolist()
    assert read_files(*tables(2, np.arange(80), names)).groups is None


@pytest.mark.parametrize("heading", ["projid", "ID", "Spender"])
def test_any_column_groups_samples_that_are_alike(heading):
    data, samples = tables(2, **{heading: PATIENTS + 10**6})
    for given in ((data, samples), (samples.join(data),)):
        assert patients_of(read_files(*given)) == PATIENTS.tolist()


@pytest.mark.parametrize(("noise", "form"), [(1, "P{}_t{}"), (0.1, "S{2}")])
def test_patients_with_many_samples_are_grouped(noise, form):
    patients = np.arange(240) // 24
    names = [form.format(*divmod(n, 24), n) for n in range(240)]
    assert patients_of(read_files(*tables(noise, patients, names))) == patients.tolist()


def test_a_strong_treatment_effect_does_not_hide_the_patients():
    data, samples = tables(2, projid=PATIENTS)
    data += np.outer(np.arange(80) % 2, np.random.default_rng(1).normal(0, 4, 400))
    assert patients_of(read_files(data, samples)) == PATIENTS.tolist()


def test_time_points_that_cross_the_patients_do_not_chain_them_into_one_group():
    patients, visits = np.divmod(np.arange(120), 8)
    data, samples = tables(2, patients, visit=visits, who=patients)
    data += np.random.default_rng(1).normal(0, 1, (8, 400))[visits]
    assert patients_of(read_files(data, samples)) == patients.tolist()


def test_no_group_comes_from_the_outcome_a_batch_or_a_site():
    sites = np.arange(80) // 4
    assert len(set(read_files(*tables(2.5, sites, family=sites)).groups)) == 20
    for heading in ("site", "Batch ID", "plate_no"):
        assert read_files(*tables(2.5, sites, **{heading: sites})).groups is None
    assert read_files(*tables(2.5, sites, lot=sites), batch="lot").groups is None
    kinds = np.arange(80) // 10
    data, samples = tables(0.7, kinds, [f"kind{n // 10}_{n}" for n in range(80)], tissue=kinds)
    assert read_files(data, samples.assign(status=kinds), task="classification").groups is None


def test_a_rare_and_distinct_class_is_no_group():
    data, samples = tables(0, np.arange(80))
    data.iloc[:5] += np.random.default_rng(1).normal(0, 2, 400)
    assert read_files(data, samples.assign(status=np.arange(80) < 5)).groups is None


def test_strangers_with_the_same_few_mutations_are_no_group():
    data, samples = tables(0, np.arange(80))
    mutated = (data > np.r_[8, 8, [11] * 398]) * 1
    cohort = read_files(mutated, samples)
    assert (cohort.groups, cohort.notes, cohort.layer.values.shape) == (None, (), (80, 400))


def test_the_groups_do_not_depend_on_the_labels_or_the_order_of_the_file():
    data, samples = tables(1.8, projid=PATIENTS % 30)
    shuffled = samples.assign(status=np.random.default_rng(0).permutation(samples["status"]))
    assert read_files(data[::-1].iloc[:, ::-1], shuffled).groups == read_files(data, samples).groups


@pytest.mark.parametrize(
    ("splits", "keys"),
    [
        ({"column": "part"}, {}),
        ({"column": "two_parts"}, {}),
        ({"leave_out": "site"}, {}),
        ({"folds": 4, "repeats": 1}, {"group": "ward"}),
    ],
)
def test_where_the_user_fixes_the_split_training_gives_way(splits, keys):
    rng = np.random.default_rng(0)
    part = rng.choice(["train", "validation", "test"], 80, p=[0.6, 0.2, 0.2])
    columns = {"part": part, "two_parts": np.where(part == "test", "Test", "Train")}
    columns |= {"site": rng.integers(4, size=80), "ward": rng.integers(30, size=80)}
    inputs = inputs_of(*tables(0.3, **columns), splits, **keys)
    for split in inputs.splits:
        parts = [set(PATIENTS[rows]) for rows in (split.train, split.validation, split.test)]
        assert sum(map(len, parts)) == len(set().union(*parts)) == 40
    if "column" in splits:
        assert inputs.splits[0].test.tolist() == np.flatnonzero(part == "test").tolist()
    most = 80 - min(split.size for split in inputs.splits)
    assert f"Left out up to {most} training or validation samples per split" in inputs.notes[-1]


def test_the_papers_split_only_reports_them():
    inputs = inputs_of(*tables(0.3), "ogbench")
    (published,) = inputs_of(*tables(0.3), "ogbench", group="none").splits
    assert inputs.splits[0].train.tolist() == published.train.tolist()
    assert "kept as published" in inputs.notes[-1]


def test_too_few_groups_name_the_way_out():
    with pytest.raises(InputError, match="set group: none"):
        inputs_of(*tables(0.1, np.arange(24) // 4), {})


@pytest.mark.parametrize("splits", [{"folds": 4, "repeats": 2}, {"column": "part"}])
def test_replicates_of_noise_score_at_chance(tmp_path, trained, splits):
    data, samples = tables(0.5, np.arange(160) // 2)
    samples["part"] = np.random.default_rng(0).choice(["train", "test"], 160, p=[0.65, 0.35])

    def auroc(name, **keys):
        cohort = {"name": "toy", "data": data, "samples": samples, "label": "status", **keys}
        models = {"elastic_net": {"C": 1, "l1_ratio": 0}}
        study = {"cohorts": [cohort], "splits": splits, "models": models}
        results = omicsbench.run(study, tmp_path / name)
        assert len(omicsbench.explain(results.path, model="elastic_net", study=study).genes)
        return results.leaderboard["auroc"].item()

    assert auroc("found") < 0.65 < 0.8 < auroc("leaky", group="none")


@pytest.mark.parametrize(
    ("name", "label", "copies"),
    [
        ("breast_chemo", "drfs_event", ["GSM615786", "GSM615787"]),
        ("tcga_kirc", "os_event", ["TCGA-BP-4994", "TCGA-BP-4995"]),
    ],
)
def test_the_near_copies_in_real_cohorts_are_found(name, label, copies):
    folder = shared_data(f"suite/{name}")
    cohort = read_files(
        folder / "expression.csv.gz", folder / "samples.csv", label=label, task="classification"
    )
    groups = pd.Series(cohort.groups, cohort.samples)
    assert groups[copies].nunique() == 1
    assert groups.duplicated(keep=False).mean() < 0.05
