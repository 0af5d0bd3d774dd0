"""The default models beside scikit-learn's RidgeCV and those of 0.2.0, on the same splits."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score

import omicsbench
from earlier_release import run_earlier
from harness import verdict
from omicsbench.study.schema import DEFAULT_MODELS
from suite import CLASSES, by_set, cohort_keys, read, recommended_scores, z_scores

GENES = 150  # for 0.2.0's models, and the resgcn that stands beside its gcn


def ridge_cv(suite, name, splits):
    """On all genes, and on the training and the validation patients."""
    cohort, label = name.split(":")
    values, samples = read(suite, cohort)
    member, scores = pd.get_dummies(samples[label].dropna()), []
    for _, own in splits[splits["cohort"] == name].groupby("split"):
        training, test = (own["sample"][(own["part"] == "test") == side] for side in (False, True))
        x, new = z_scores(values.loc[training], values.loc[test])
        fitted = RidgeCV(np.logspace(0, 6, 13)).fit(x, member.loc[training])
        scores.append(roc_auc_score(member.loc[test], fitted.predict(new)))
    return np.mean(scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results/default_models"))
    suite, out = vars(parser.parse_args()).values()
    # 0.2.0 finds no groups, so without them both versions draw the same splits.
    cohorts = [cohort_keys(suite, *outcome, group="none") for outcome in CLASSES]
    study = {"cohorts": cohorts, "splits": {"folds": 5, "repeats": 2}, "controls": []}
    out.mkdir(parents=True, exist_ok=True)
    of_its_day = {"nodes": {"count": GENES}, "models": ["gcn", "elastic_net"]}
    (out / "earlier.yaml").write_text(yaml.safe_dump(study | of_its_day))
    run_earlier("0.2.0", out, "run", out / "earlier.yaml", "-o", out / "earlier", "--device", "cpu")
    models = dict.fromkeys(DEFAULT_MODELS) | {
        "small": {"kind": "resgcn", "nodes": {"count": GENES}}
    }
    ours = omicsbench.run(study | {"models": models}, out / "ours", device="cpu")
    earlier = omicsbench.load_results(out / "earlier")
    assert ours.complete
    assert ours.splits.equals(earlier.splits)

    scores, costs = [], []
    for results, prefix in ((ours, ""), (earlier, "0.2.0 ")):
        table = results.leaderboard.pivot(index="cohort", columns="model", values="auroc")
        seconds = results.trials.groupby(["cohort", "model", "split"])["seconds"].sum()
        scores.append(table.add_prefix(prefix))
        costs.append(seconds.groupby("model").mean().add_prefix(prefix))
    table, cost = pd.concat(scores, axis=1), pd.concat(costs)
    table["recommended"] = recommended_scores(ours)
    table["RidgeCV"] = [ridge_cv(suite, name, ours.splits) for name in table.index]
    means = by_set(table)
    print(pd.concat([table, means, cost.to_frame("seconds a split").T]).round(3).to_string())
    mean, cheaper = means.loc["all"], cost["0.2.0 gcn"] / cost["small"]
    leads = {
        ("recommended", "RidgeCV"): -0.005,
        ("recommended", "0.2.0 elastic_net"): 0.015,
        ("small", "0.2.0 gcn"): 0.04,
    }
    met = [
        verdict(
            f"{one} {mean[one] - mean[other]:+.3f} on {other}", mean[one] - mean[other] >= least
        )
        for (one, other), least in leads.items()
    ]
    met.append(verdict(f"resgcn {cheaper:.1f} times cheaper than 0.2.0's gcn", cheaper > 5))
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
