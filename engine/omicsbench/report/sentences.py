"""The results in plain words, for the report and the terminal alike."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from omicsbench.results.results import Results
from omicsbench.results.status import first_line
from omicsbench.results.vocabulary import NO_GRAPH, REAL
from omicsgraph.errors import counted

_HEADLINES = {
    "helps": "The graph {graph} helps {model}.",
    "hurts": "The graph {graph} hurts {model}.",
    "no_difference": "The graph {graph} makes no difference to {model}.",
    "inconclusive": "It is inconclusive whether the graph {graph} helps {model}.",
}
_TALLIES = {
    "helps": "helps",
    "hurts": "hurts",
    "no_difference": "no difference",
    "inconclusive": "inconclusive",
}
# Past this share of original edges, a shuffled graph is too like the real one to be a fair null.
_BARELY_SHUFFLED = 0.5
_MOST_IN_FULL, _MOST_CAUSES = 2, 20


@dataclass(frozen=True)
class Statement:
    kind: str  # a verdict, or "recommendation"
    headline: str
    detail: str


def answers(results: Results, cohort: str) -> list[Statement]:
    """Where there are many verdicts, one sentence sums them up, and the clearest ones follow."""
    rows, statements = rows_of(results.verdicts, cohort), verdicts(results, cohort)
    if len(statements) > _MOST_IN_FULL:
        clear = [n for n, row in enumerate(rows) if row["verdict"] in ("helps", "hurts")]
        clearest = sorted(clear, key=lambda n: (rows[n]["verdict"], -rows[n]["f1_macro"]))
        statements = [_summary(rows), *(statements[n] for n in clearest[:_MOST_IN_FULL])]
    (recommended,) = rows_of(results.recommendations, cohort)
    return [*statements, _recommendation(recommended)]


def verdicts(results: Results, cohort: str) -> list[Statement]:
    controls = results.manifest["study"]["controls"]
    return [_verdict(row, controls) for row in rows_of(results.verdicts, cohort)]


def problems(results: Results) -> list[str]:
    """Trials that failed, by cause, and trials that have not run."""
    failed = results.failed
    causes = [first_line(error) for error in failed["error"]]
    groups = failed.assign(cause=causes).groupby(["cohort", "model", "cause"], sort=False).size()
    lines = [
        f"{counted(size, 'trial')} of {model} on {cohort} failed: {cause}"
        for (cohort, model, cause), size in groups[:_MOST_CAUSES].items()
    ]
    if others := int(groups[_MOST_CAUSES:].sum()):
        lines.append(f"{counted(others, 'more trial')} failed; trials.parquet has the causes.")
    planned = results.plan.drop_duplicates("trial_id")
    missing = planned[~planned["trial_id"].isin(results.trials["trial_id"])]
    if len(missing):
        sizes = missing.groupby(["cohort", "model"], sort=False).size()
        which = [f"{size:,} of {model} on {cohort}" for (cohort, model), size in sizes.items()]
        lines.append(
            f"The study is unfinished: {len(missing):,} of {len(planned):,} trials have not run "
            f"({', '.join(which[:_MOST_CAUSES])}{', and more' * (len(which) > _MOST_CAUSES)}). "
            "Answers rest on the models that finished on every split."
        )
    return lines


def rows_of(table: pd.DataFrame, cohort: str) -> list[dict[str, Any]]:
    return table[table["cohort"] == cohort].to_dict("records")


def arm_name(row: dict[str, Any]) -> str:
    graph = "" if row["graph"] == NO_GRAPH else f" on {row['graph']}"
    control = row.get("control", REAL)
    return f"{row['model']}{graph}{'' if control == REAL else f' ({control} control)'}"


def arm_names(table: pd.DataFrame, prefix: str = "") -> list[str]:
    pairs = zip(table[f"{prefix}model"], table[f"{prefix}graph"], strict=True)
    return [arm_name({"model": model, "graph": graph}) for model, graph in pairs]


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
    elif pd.notna(row["f1_macro"]):
        parts.append("There is no graph-free result to compare with.")
    return Statement(row["verdict"], _HEADLINES[row["verdict"]].format(**row), " ".join(parts))


def _summary(rows: list[dict[str, Any]]) -> Statement:
    table = pd.DataFrame(rows)
    tally = table["verdict"].value_counts()
    counts = [
        f"{tally[verdict]} {words}" for verdict, words in _TALLIES.items() if verdict in tally
    ]
    parts = [f"Of {len(rows)} pairs of a model and a graph, the verdicts are: {', '.join(counts)}."]
    if table["reason"].nunique() == 1 and "inconclusive" in tally:
        parts.append(_sentence(table["reason"].iloc[0]))
    open_ones = table["smallest_detectable"][table["verdict"] == "inconclusive"]
    if (open_ones > 0).any():
        parts.append(
            "Where it is inconclusive, this study can typically detect a difference of "
            f"{open_ones.median():.2g} macro-F1 or more."
        )
    if len(compared := table.dropna(subset="vs_baseline")):
        best = compared.sort_values("f1_macro", kind="stable").iloc[-1].to_dict()
        parts.append(
            f"The best with a graph, {arm_name(best)}, scores {best['f1_macro']:.2f}, and the best "
            f"graph-free model, {best['baseline']}, {best['baseline_f1_macro']:.2f} "
            f"({_difference(best, 'baseline')})."
        )
    if "helps" in tally:
        return Statement("helps", "A graph helps some models here.", " ".join(parts))
    return Statement("inconclusive", "No graph was shown to help any model.", " ".join(parts))


def _recommendation(row: dict[str, Any]) -> Statement:
    if pd.isna(row["model"]):
        return Statement("recommendation", "No model is recommended.", _sentence(row["reason"]))
    low = min(row["f1_macro_low"], 0.99)  # rounding must not make it a certainty
    expected = (
        f"On new patients like these, expect a macro-F1 of {row['f1_macro']:.2f} (95% interval "
        f"{interval(low, row['f1_macro_high'], '.2f')}), corrected for the choice."
    )
    return Statement(
        "recommendation", f"Use {arm_name(row)}.", f"{_sentence(row['reason'])} {expected}"
    )


def _difference(row: dict[str, Any], rival: str) -> str:
    bounds = interval(row[f"vs_{rival}_low"], row[f"vs_{rival}_high"], "+.2f")
    return f"{number(row[f'vs_{rival}'], '+.2f')}, 95% interval {bounds}"


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
