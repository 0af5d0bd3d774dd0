"""The report's sections on the graphs themselves."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from omicsbench.core.arms import NO_GRAPH, REAL
from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, HtmlTable, Section
from omicsbench.report.figure import Figure
from omicsbench.report.sentences import edges_kept, listed
from omicsbench.report.vega import layer, number
from omicsbench.results.labels import selections
from omicsbench.steps.selection import GeneSelection

_STATISTIC_TITLES = {
    "density": "density",
    "degree_mean": "mean degree",
    "components": "components",
    "largest_component_share": "share in the largest",
}


def graph_sections(cohort: CohortView) -> Iterator[Section]:
    if not cohort["degrees"].empty:
        yield _explorer(cohort)
    pathways = cohort["pathways"]
    if not pathways.empty and pathways["enrichment"].notna().any():
        yield _pathways(pathways)
    stability = cohort["stability"]
    if not stability.empty:
        yield _stability(stability)


def _pathways(pathways: pd.DataFrame) -> Section:
    real = pathways[pathways["control"] == REAL]
    ratios = real.groupby("graph", sort=False)["enrichment"].mean().dropna()
    found = [f"{ratio:.1f} times as often in {graph}" for graph, ratio in ratios.items()]
    if found:
        text = f"An edge joins two genes of one pathway {listed(found)} as in a shuffled graph."
    else:
        text = "Too few of the graphs' genes are in any pathway to tell."
    return Section(
        "Do the graphs follow known pathways?",
        text,
        HtmlTable("pathways", pathways, " ".join(pathways.columns.drop("cohort"))),
        how="Voting: how well a pathway's hidden third is found from its neighbours in the rest. "
        "Its null is what degree alone finds, not 0.5. "
        "Edges inside: the share that joins two genes of one pathway. A circular graph draws "
        "on pathway databases itself, so its scores are too high.",
    )


def _stability(stability: pd.DataFrame) -> Section:
    what = ["genes" if graph == NO_GRAPH else f"edges of {graph}" for graph in stability["graph"]]
    rows = stability.assign(what=what, selection=selections(stability).map(_selection))
    first = rows.iloc[0]
    return Section(
        "How stable are genes and edges?",
        f"{first['recurrence']:.0%} of one split's {first['what']} are also in another's, against "
        f"{first['null_recurrence']:.0%} with permuted labels.",
        HtmlTable("stability", rows, "what selection recurrence null_recurrence"),
        how=f"Over the first {rows['splits'].max()} splits. They share most of their patients, so "
        "noise recurs too. A selector that ignores the labels equals its null.",
    )


def graph_notes(cohort: CohortView) -> list[str]:
    notes = []
    described = set(cohort["degrees"].get("graph", ()))
    for graph, built in cohort["graphs"].groupby("graph", sort=False):
        # A model with the clinical variables lists its graph again.
        real = built[built["control"] == REAL].drop_duplicates(["split", "stored_as"])
        note = (
            f"Over the splits, {graph} averages {real['edges'].mean():,.0f} edges "
            f"among {real['genes'].mean():,.0f} genes."
        )
        for control, left in edges_kept(cohort.results, cohort.name)[graph].items():
            note += f" Its {control} control keeps {left:.0%} of them."
        unfit = int(real["scale_free"].eq(False).sum())
        if unfit:
            note += (
                f" In {unfit} of {len(real)} builds no power reached the scale-free R² cut, "
                "and the best-fitting one was taken."
            )
        if graph not in described:
            note += " It was not found in the graph store, so it is not explored here."
        notes.append(note)
    return notes


def _explorer(cohort: CohortView) -> Section:
    figures = {"degrees": _degrees, "scale_free": _scale_free_fit, "thresholds": _thresholds}
    parts: list[Figure | HtmlTable] = []
    for table, draw in figures.items():
        data = cohort[table]
        if not data.empty:
            figure = draw(data.drop(columns="cohort"))
            parts.append(replace(figure, spec=vega.with_choice(figure.spec, "graph", "Graph")))
    text = "No gene has a neighbour."
    hubs = cohort["hubs"]
    if not hubs.empty:
        has_ids = any(hubs["gene"] != hubs["symbol"])
        names = "symbol gene" if has_ids else "symbol"
        table_of_hubs = HtmlTable(
            "hubs",
            hubs,
            f"graph {names} degree selected",
            filters=("graph",),
            folded=True,
            headings={"gene": "Feature"},
        )
        parts.append(table_of_hubs)
        top_hubs = hubs.drop_duplicates("graph").itertuples()
        named = listed(f"{hub.symbol} in {hub.graph} ({hub.degree:.0f})" for hub in top_hubs)
        text = f"The gene with the most neighbours is {named}."
    selection = _selection(selections(cohort["graphs"]).iloc[0])
    how = f"Among the genes of the selection {selection}, over up to five splits."
    return Section("Graph explorer", text, *parts, how=how)


def _degrees(bins: pd.DataFrame) -> Figure:
    x = number("from", "Degree", zero=True)
    y = number("share", "Share of genes", zero=True)
    bars = layer("rect", {"stroke": "white"}, x=x, x2={"field": "to"}, y=y, y2={"datum": 0})
    spec = vega.chart(bins, **bars, width=300, height=170)
    return Figure("degrees", "How many neighbours the genes have.", spec)


def _scale_free_fit(fits: pd.DataFrame) -> Figure:
    x = number("power", "Soft-threshold power")
    y = number("r2", "Scale-free fit, R²", domain=[0, 1])
    ring = layer("point", {"size": 220, "color": vega.COLOURS[1]}, x=x, y=y)
    ring["transform"] = [{"filter": "datum.chosen"}]
    line = layer("line", {"point": True}, x=x, y=y)
    spec = vega.chart(fits, layer=[line, ring], width=300, height=170)
    return Figure("scale-free-fit", "In the first split. The ring is the chosen power.", spec)


def _thresholds(cuts: pd.DataFrame) -> Figure:
    named = cuts.rename(columns=_STATISTIC_TITLES)
    long = named.melt(["graph", "threshold"], list(_STATISTIC_TITLES.values()), "statistic")
    x = number("threshold", "Threshold")
    y = number("value", None, zero=True)
    mark = layer("line", {"point": True}, x=x, y=y)
    return Figure(
        "thresholds",
        "The first split's graph at other cuts of the association, before any power, or of "
        "the edge weight.",
        vega.panels(long, "statistic", mark, 145, 120, resolve=vega.OWN_Y_AXES),
    )


def _selection(selection: GeneSelection) -> str:
    return f"{selection.selector}, {selection.size('patients per gene')}"
