"""The results in plain words, for the report and the terminal alike."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from omicsbench.results.folder import Results
from omicsbench.results.vocabulary import NO_GRAPH, REAL
from omicsgraph.errors import counted

_HEADLINES = {
    "helps": "The graph {graph} helps {model}.",
    "hurts": "The graph {graph} hurts {model}.",
    "no_difference": "The graph {graph} makes no difference to {model}.",
    "inconclusive": "It is inconclusive whether the graph {graph} helps {model}.",
}
# Past this share of original edges, a shuffled graph is too like the real one to be a fair null.
_BARELY_SHUFFLED = 0.5


@dataclass(frozen=True)
class Statement:
    kind: str  # a verdict, or "recommendation"
    headline: str
    detail: str


def answers(results: Results, cohort: str) -> list[Statement]:
    verdicts = rows_of(results.verdicts, cohort)
    controls = results.manifest["study"]["controls"]
    (recommended,) = rows_of(results.recommendations, cohort)
    return [*(_verdict(row, controls) for row in verdicts), _recommendation(recommended)]


def problems(results: Results) -> list[str]:
    """Trials that failed, by cause, and trials that have not run."""
    failed = results.failed
    causes = [error.splitlines()[0][:300] for error in failed["error"]]
    groups = failed.assign(cause=causes).groupby(["cohort", "model", "cause"], sort=False).size()
    lines = [
        f"{counted(size, 'trial')} of {model} on {cohort} failed: {cause}"
        for (cohort, model, cause), size in groups.items()
    ]
    planned = results.plan["trial_id"].nunique()
    if missing := planned - len(results.trials):
        lines.append(f"The study is unfinished: {missing:,} of {planned:,} trials have not run.")
    return lines


def rows_of(table: pd.DataFrame, cohort: str) -> list[dict[str, Any]]:
    return table[table["cohort"] == cohort].to_dict("records")


def arm_name(row: dict[str, Any]) -> str:
    graph = "" if row["graph"] == NO_GRAPH else f" on {row['graph']}"
    control = row.get("control", REAL)
    return f"{row['model']}{graph}{'' if control == REAL else f' ({control} control)'}"


def number(value: float, spec: str = ".3f") -> str:
    return "n/a" if pd.isna(value) else format(value, f"{spec[:-3]}z{spec[-3:]}")


def interval(low: float, high: float, spec: str = ".3f") -> str:
    return "n/a" if pd.isna(low) else f"{number(low, spec)} to {number(high, spec)}"


def _verdict(row: dict[str, Any], controls: list[str]) -> Statement:
    parts = [_sentence(row["reason"])]
    if pd.notna(row.get("vs_empty")):
        parts.append(
            f"Macro-F1 is {row['f1_macro']:.2f} with the graph and "
            f"{row['f1_macro'] - row['vs_empty']:.2f} with no edges ({_difference(row, 'empty')})."
        )
    if row["verdict"] in ("helps", "hurts"):
        p = "< 0.001" if row["p_holm"] < 0.001 else f"= {row['p_holm']:.3f}"
        parts.append(f"After Holm's correction, p {p}.")
    if row["verdict"] == "inconclusive" and row["smallest_detectable"] > 0:
        parts.append(
            f"This study can detect a difference of {row['smallest_detectable']:.2g} or more."
        )
    for control in controls:
        if (left := row.get(f"edges_left_{control}", 0)) > _BARELY_SHUFFLED:
            parts.append(f"The {control} control is weak: it keeps {left:.0%} of the real edges.")
    if pd.notna(row["vs_baseline"]):
        parts.append(
            f"The best graph-free model, {row['baseline']}, scores {row['baseline_f1_macro']:.2f} "
            f"({row['model']} against it: {_difference(row, 'baseline')})."
        )
    else:
        parts.append("There is no graph-free result to compare with.")
    return Statement(row["verdict"], _HEADLINES[row["verdict"]].format(**row), " ".join(parts))


def _recommendation(row: dict[str, Any]) -> Statement:
    headline = "No model is recommended." if pd.isna(row["model"]) else f"Use {arm_name(row)}."
    return Statement("recommendation", headline, _sentence(row["reason"]))


def _difference(row: dict[str, Any], rival: str) -> str:
    bounds = interval(row[f"vs_{rival}_low"], row[f"vs_{rival}_high"], "+.2f")
    return f"{number(row[f'vs_{rival}'], '+.2f')}, 95% interval {bounds}"


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
