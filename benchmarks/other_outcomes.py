"""The recommended model on the suite's survival and continuous outcomes, and on other cohorts.

The baselines are those of a tuned ridge on all genes, as the mean of five folds.
"""

import argparse
from pathlib import Path

import pandas as pd

import omicsbench
from harness import verdict
from suite import by_set, cohort_keys, recommended_scores

ON_PUBLISHED_FOLDS = {
    ("tcga_kirc", "os"): 0.72,
    ("tcga_blca", "os"): 0.632,
    ("tcga_gbmlgg", "os"): 0.83,
    ("tcga_hnsc", "os"): 0.59,
    ("tcga_skcm", "os"): 0.61,
    ("tcga_stad", "os"): 0.58,
    ("tcga_stad", "dss"): 0.57,
}
ON_OUR_FOLDS = {
    ("breast_duke", "os"): 0.67,
    ("ovarian_karlan", "os"): 0.63,
    ("breast_chemo", "drfs"): 0.69,
    ("dlbcl_rchop", "os"): 0.64,
    ("dlbcl_chop", "os"): 0.62,
    ("ovarian_bonome", "os"): 0.57,
    ("aml_bullinger", "os"): 0.56,
    ("urothelial_icb", "os"): 0.57,
    ("covid_plasma", "hospital_free_days"): 0.45,
    ("covid_plasma", "age"): 0.33,
    ("covid_plasma", "log2_ddimer"): 0.28,
    ("tcga_kirc", "age"): 0.13,
    ("tcga_gbmlgg", "age"): 0.40,
}


def within_cohorts(suite, out):
    tables = []
    for baselines, splits in (
        (ON_PUBLISHED_FOLDS, {"leave_out": "fold"}),
        (ON_OUR_FOLDS, {"repeats": 2}),
    ):
        cohorts = [cohort_keys(suite, *outcome) for outcome in baselines]
        study = {"cohorts": cohorts, "splits": splits, "controls": []}
        results = omicsbench.run(study, out / next(iter(splits)), device="cpu")
        assert results.complete
        table = results.leaderboard.pivot(index="cohort", columns="model", values="score")
        table["recommended"] = recommended_scores(results)
        table["baseline"] = {":".join(outcome): one for outcome, one in baselines.items()}
        tables.append(table)
    return pd.concat(tables)


def across_cohorts(suite, brca_er, out):
    """None stands for the model that `predict` takes by default."""

    def files(name):
        return {"data": suite / name / "expression.csv.gz", "samples": suite / name / "samples.csv"}

    brca = {"data": brca_er / "expression.csv.gz", "samples": brca_er / "samples.csv"}
    cohorts = [{"name": "brca_er", "label": "er_status", **brca}]
    study = {"cohorts": cohorts, "splits": {"repeats": 1}, "controls": []}
    omicsbench.run(study, out / "brca_er", device="cpu")
    lymphoma = ("repeats", "dlbcl_chop:os", "dlbcl_rchop")
    breast = ("brca_er", "brca_er", "breast_duke")
    for (folder, cohort, new), model, option in (
        (lymphoma, "blend", "unadjusted"),
        (lymphoma, "blend", "other_platform"),
        *((breast, one, "other_platform") for one in (None, "blend", "forest", "elastic_net")),
    ):
        found = omicsbench.predict(
            out / folder, cohort=cohort, model=model, **files(new), **{option: True}
        )
        print(
            f"{model or 'default'} of {cohort} on {new}, {option}:", *found.scores.round(3).iloc[0]
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("brca_er", type=Path, help="the folder of that cohort")
    parser.add_argument("--out", type=Path, default=Path("results/other_outcomes"))
    suite, brca_er, out = vars(parser.parse_args()).values()
    table = within_cohorts(suite, out)
    print(pd.concat([table, means := by_set(table)]).round(3).to_string())
    across_cohorts(suite, brca_er, out)
    lead = means.loc["all", "recommended"] - means.loc["all", "baseline"]
    bladder = table.loc["tcga_blca:os", "recommended"]
    met = [
        verdict(f"{lead:+.3f} on the baselines", lead >= -0.01),
        verdict(f"a C-index of {bladder:.3f} on tcga_blca's published folds", bladder >= 0.61),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
