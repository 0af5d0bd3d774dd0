"""The report's sections on the graphs themselves."""

import json
from collections.abc import Iterator

import pandas as pd

from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, Figure, Section, Table
from omicsbench.report.vega import layer, name, number
from omicsbench.results.vocabulary import NO_GRAPH, REAL

_ACROSS = {
    "density": "density",
    "degree_mean": "mean degree",
    "components": "components",
    "largest_component_share": "share in the largest",
}


def graph_sections(cohort: CohortView) -> Iterator[Section]:
    if not cohort["degrees"].empty:
        yield _explorer(cohort)
    if not (pathways := cohort["pathways"]).empty:
        columns = {
            "collection": "Gene sets",
            "graph": "Graph",
            "control": "Control",
            "gene_sets": "Sets",
            "voting_auroc": "Voting AUROC",
            "degree_auroc": "Null: degree",
            "edges_inside": "Edges inside",
            "null_edges_inside": "Null: rewired",
            "enrichment": "Ratio",
            "circular": "Circular",
        }
        yield Section(
            "Do the graphs follow known pathways?",
            "Voting: how well a pathway's hidden third is found from its neighbours in the rest. "
            "Its null is what degree alone finds, not 0.5. "
            "Edges inside: the share that joins two genes of one pathway. A circular graph draws "
            "on pathway databases itself, so its scores are too high.",
            tables=[Table("pathways", pathways, columns)],
        )
    if not (stability := cohort["stability"]).empty:
        rows = stability.assign(
            what=[
                ("genes" if graph == NO_GRAPH else f"edges of {graph}")
                for graph in stability["graph"]
            ],
            selection=[_selection(nodes) for nodes in stability["nodes"]],
        )
        columns = {
            "what": "What",
            "selection": "Selection",
            "recurrence": "Recurrence",
            "null_recurrence": "Null",
        }
        yield Section(
            "How stable are genes and edges?",
            "Recurrence is the chance that a gene or edge of one split is also in another, over "
            f"the first {rows['splits'].max()}. "
            "Splits share most of their patients, so noise recurs too: the null is the same with "
            "permuted labels. A selector that ignores the labels equals its null.",
            tables=[Table("stability", rows, columns)],
        )


def graph_notes(cohort: CohortView) -> list[str]:
    notes, described = [], set(cohort["degrees"].get("graph", ()))
    for graph, built in cohort["graphs"].groupby("graph", sort=False):
        real = built[built["control"] == REAL]
        note = (
            f"Over the splits, {graph} averages {real['edges'].mean():,.0f} edges "
            f"among {real['genes'].mean():,.0f} genes."
        )
        shuffled = built[~built["control"].isin([REAL, "empty"])]
        for control, left in shuffled.groupby("control")["edges_left"].mean().items():
            note += f" Its {control} control keeps {left:.0%} of them."
        if unfit := int(real["scale_free"].eq(False).sum()):
            note += (
                f" In {unfit} of {len(real)} builds no power reached the scale-free R² cut, "
                "and the best-fitting one was taken."
            )
        if graph not in described:
            note += " It was not found in the graph store, so it is not explored here."
        notes.append(note)
    return notes


def _explorer(cohort: CohortView) -> Section:
    bars = layer(
        "rect",
        {"stroke": "white"},
        x=number("from", "Degree", zero=True),
        x2={"field": "to"},
        y=number("share", "Share of genes", zero=True),
        y2={"datum": 0},
    )
    degrees = vega.chart(cohort["degrees"].drop(columns="cohort"), **bars, width=300, height=170)
    figures = [
        Figure(
            "degrees",
            "How many neighbours the genes have.",
            vega.with_choice(degrees, "graph", "Graph"),
        )
    ]
    if not (fits := cohort["scale_free"]).empty:
        axes = {
            "x": number("power", "Soft-threshold power"),
            "y": number("r2", "Scale-free fit, R²", domain=[0, 1]),
        }
        chosen = layer("point", {"size": 220, "color": vega.COLOURS[1]}, **axes) | {
            "transform": [{"filter": "datum.chosen"}]
        }
        spec = vega.chart(
            fits.drop(columns="cohort"),
            layer=[layer("line", {"point": True}, **axes), chosen],
            width=300,
            height=170,
        )
        figures.append(
            Figure(
                "scale-free-fit",
                "In the first split. The ring is the chosen power.",
                vega.with_choice(spec, "graph", "Graph"),
            )
        )
    if not (cuts := cohort["thresholds"]).empty:
        long = cuts.rename(columns=_ACROSS).melt(
            ["graph", "threshold"], [*_ACROSS.values()], "statistic"
        )
        mark = layer(
            "line",
            {"point": True},
            x=number("threshold", "Threshold"),
            y=number("value", None, zero=True),
        )
        spec = vega.chart(
            long,
            facet=name("statistic"),
            spec=mark | {"width": 145, "height": 120},
            resolve={"scale": {"y": "independent"}},
        )
        caption = (
            "The first split's graph at other cuts of the association, before any power, or of "
            "the edge weight."
        )
        figures.append(Figure("thresholds", caption, vega.with_choice(spec, "graph", "Graph")))
    columns = {
        "graph": "Graph",
        "gene": "Gene",
        "degree": "Mean degree",
        "selected": "Share of splits",
    }
    hubs: pd.DataFrame = cohort["hubs"]
    return Section(
        "Graph explorer",
        f"Among the genes of the selection {_selection(cohort['graphs']['nodes'].iloc[0])}, over "
        "up to five splits.",
        figures,
        [] if hubs.empty else [Table("hub-genes", hubs, columns, ("graph",), folded=True)],
    )


def _selection(nodes: str) -> str:
    keys = json.loads(nodes)
    size = (
        f"{keys['count']} genes"
        if "count" in keys
        else f"{keys['samples_per_node']:g} patients per gene"
    )
    return f"{keys['select']}, {size}"
