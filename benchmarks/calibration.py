"""Are verdicts and intervals right as often as they claim, and is a real gain found? By simulation.

Beside the product's test stands that of 0.2.0: the corrected resampled t-test on macro-F1.
"""

import argparse
import re
from dataclasses import replace
from itertools import product

import joblib
import numpy as np
import pandas as pd
from scipy import stats

from harness import verdict
from omicsbench.core.arms import ArmKey
from omicsbench.core.contrasts import SIGNAL, VERDICT, Contrast
from omicsbench.core.estimate import ALPHA, Estimate
from omicsbench.core.metrics import MacroF1
from omicsbench.stats.judge import Evidence, claim_p, decide, judge
from omicsbench.stats.signal import judge_signal
from simulated_studies import FOLDS, Scenario, simulate

SIZES, MARGIN = (80, 200, 500), 0.02
NULLS = {
    "two graphs": Scenario(),
    "two graphs, unsteady": Scenario(model="unsteady"),
    "3 own genes": Scenario("genes", genes=3),
    "50 own genes": Scenario("genes", genes=50),
    "lasso": Scenario(model="lasso"),
    "groups": Scenario(samples_each=2),
    "rare class": Scenario(shares=(0.9, 0.1)),
    "three classes": Scenario(shares=(1 / 3,) * 3),
    "eight classes": Scenario(shares=(0.065, *(0.935 / 7,) * 7)),
    "one repeat": Scenario(repeats=1),
}
# As the default models do, these train on the validation patients too.
OTHER_TASKS = {
    "regression": Scenario(task="regression", with_validation=True),
    "light censoring": Scenario(task="survival", censored=0.2, with_validation=True),
    "heavy censoring": Scenario(task="survival", censored=0.7, with_validation=True),
}
NULLS["all training patients"] = Scenario(with_validation=True)
for _name, _scenario in OTHER_TASKS.items():
    NULLS[f"{_name}, two graphs"] = _scenario
    NULLS[f"{_name}, 50 own genes"] = replace(_scenario, kind="genes", genes=50)
PLANTED = {
    "planted": Scenario("planted", seeds=3),
    "planted, unsteady": Scenario("planted", "unsteady"),
    **{f"{name}, planted": replace(one, kind="planted") for name, one in OTHER_TASKS.items()},
}
REAL, EMPTY = (ArmKey("ridge", "graph", control) for control in ("real", "empty"))


def outcome(scenario, patients, number):
    arms, noise, true = simulate(scenario, patients, number)
    controls = tuple(key for key in arms.by_key if key != REAL)
    contrast = Contrast(VERDICT, REAL, controls, removal=EMPTY.control)
    (answer,) = judge([contrast], Evidence(arms, MARGIN))
    of_noise = [Contrast(SIGNAL, key) for key in noise.by_key]
    signal = judge_signal(of_noise, Evidence(noise, MARGIN)).reason.answer
    gain, score, found = answer.gain, answer.score.interval, answer.reason.verdict
    if scenario.genes:  # Such arms are rivals, and no graph's controls, so only the test applies.
        found = decide(gain, {"empty": gain}, gain.p, MARGIN).verdict
    ours = facts(found, signal == "yes", gain, score, true, arms.task.metric.name)
    advised = answer.advice.patients_needed if answer.advice else None
    ours |= {"settled": found != "inconclusive", "advised": advised}
    former = {"0.2.0": former_test(arms, noise, true)} if arms.task.logits > 1 else {}
    return {"ours": ours} | former


def facts(found, is_signal, gain, score, true, metric):
    true_gain = true[metric, "real"] - true[metric, "empty"]
    return {
        "helps": found == "helps",
        "hurts": found == "hurts",
        "signal on noise": is_signal,
        "covers score": score.low <= true[metric, "real"] <= score.high,
        "covers gain": gain.interval.low <= true_gain <= gain.interval.high,
        "upper bound": gain.upper_bound,
        "true gain": true_gain,
    }


def former_test(arms, noise, true):
    def by_split(own, key):
        parts, found = own.design.held_out.parts, own.design.predictions(own.by_key[key].chosen)
        return np.array(
            [MacroF1().score(parts[s].labels, np.array(p)).mean() for s, p in found.items()]
        )

    def corrected(values):
        variance = (1 / len(values) + 1 / (FOLDS - 1)) * values.var(ddof=1)
        return Estimate(values.mean(), max(np.sqrt(variance), 1e-9), len(values) - 1)

    scores = {key.control: by_split(arms, key) for key in arms.by_key}
    versus = {
        name: corrected(scores["real"] - one) for name, one in scores.items() if name != "real"
    }
    leaning = "helps" if versus["empty"].value > 0 else "hurts"
    chance = 1 / len(arms.task.classes)
    is_signal = any(corrected(by_split(noise, key)).interval.low > chance for key in noise.by_key)
    found = leaning if claim_p(versus["empty"], versus) < ALPHA else None
    score = corrected(scores["real"]).interval
    return facts(found, is_signal, versus["empty"], score, true, "f1_macro")


def rates(cohorts, is_null):
    """In percent. `no_gain` and `no_difference` need the bound under the margin."""
    margin = 0 if is_null else cohorts["true gain"].mean()
    found = cohorts.assign(no_gain=cohorts["upper bound"] < margin)
    shown = ["helps", "hurts", "no_gain", "signal on noise", "covers score", "covers gain"]
    return 100 * found[shown].astype(float).mean()


def run(scenario, patients, cohorts):
    tasks = (joblib.delayed(outcome)(scenario, patients, number) for number in range(cohorts))
    found = joblib.Parallel(-1)(tasks)
    return {test: pd.DataFrame([one[test] for one in found]) for test in found[0]}


def advice(name, studies, cohorts):
    """The median advice of inconclusive studies, beside the size at which 80% are settled."""
    scenario, settled = (NULLS | PLANTED)[name], {}
    for patients in (*SIZES, 1250, 3000):
        own = studies.get((name, patients)) or run(scenario, patients, cohorts // 5)
        settled[patients] = own["ours"]["settled"].mean()
        if settled[patients] > 0.8:
            break
    needed = np.exp(np.interp(0.8, np.maximum.accumulate([*settled.values()]), np.log([*settled])))
    advised = {
        n: studies[name, n]["ours"]["advised"].median() for n in SIZES if settled.get(n, 1) < 0.8
    }
    print(f"{name}: {needed:.0f} patients settle 80%; advised, by the study's size: {advised}")
    return all(0.5 <= one / needed <= 2 for one in advised.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=300, help="per scenario and size")
    parser.add_argument("--only", default="", help="a pattern for the scenarios' names")
    (cohorts, only), studies, rows = vars(parser.parse_args()).values(), {}, {}
    chosen = {name: one for name, one in (PLANTED | NULLS).items() if re.search(only, name)}
    for (name, scenario), patients in product(chosen.items(), SIZES):
        studies[name, patients] = run(scenario, patients, cohorts)
        for test, own in studies[name, patients].items():
            rows[test, name, patients] = rates(own, name in NULLS)
            print(
                f"{test:6}{name:32}{patients:4}",
                rows[test, name, patients].round(1).to_dict(),
                flush=True,
            )
    ours = pd.DataFrame(rows).T.loc["ours"]
    nulls, power = ours.loc[[name for name in NULLS if name in chosen]], ours["helps"]
    false = pd.concat([nulls["helps"], nulls["hurts"], ours["no_gain"], ours["signal on noise"]])
    # What the worst of so many rates of exactly 5% would stay under, 19 times in 20.
    allowed = 100 * stats.binom.ppf(0.95 ** (1 / len(false)), cohorts, ALPHA) / cohorts
    met = [
        verdict(
            f"false claims, at worst {false.max():.1f}%, within {allowed:.1f}",
            false.max() <= allowed,
        ),
        verdict("at least 90% coverage", ours.filter(like="covers").min().min() >= 90),
    ]
    if not only:
        close = [
            advice(one, studies, cohorts) for one in ("planted", "planted, unsteady", "two graphs")
        ]
        enough = power["planted", 80] >= 35 and power["planted", 200] >= 85
        met += [
            verdict("power of 35% at 80 and 85% at 200", enough),
            verdict("power of 60% at 200 when unsteady", power["planted, unsteady", 200] >= 60),
            verdict("advised patients within a factor of two", all(close)),
        ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
