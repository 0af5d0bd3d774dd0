"""The page on a store's modules: one HTML file with no outside resource and no patient's values."""

from typing import Any

import numpy as np
import pandas as pd

from omicsbase.errors import counted
from omicsbench.report import vega
from omicsbench.report.blocks import HtmlTable, Section
from omicsbench.report.dendrogram import dendrogram
from omicsbench.report.figure import Figure
from omicsbench.report.page import render_page
from omicsbench.report.vega import layer
from omicsgraph.modules.colours import rgb
from omicsgraph.modules.modules import Modules
from omicsgraph.store.notes import power_note

_FDR = 0.05
_HUBS, _SETS_DRAWN, _SETS_LISTED, _TRAITS_A_FIGURE = 12, 2, 10, 12
_HEADINGS = {"fdr": "FDR", "low": "95% from", "high": "to", "p_rank": "p, by rank", "kme": "kME"}


def render_modules(
    name: str, modules: Modules, traits: pd.DataFrame | None, enrichment: pd.DataFrame | None
) -> str:
    sections = [_tree(modules), _fit(modules)]
    if traits is not None:
        sections.append(_traits(traits))
    if enrichment is not None:
        sections.append(_enrichment(enrichment))
    if modules.colours:
        sections.append(_hubs(modules))
    tables = [table for table in (traits, enrichment) if table is not None]
    return render_page(
        "modules.html",
        name=name,
        sections=sections,
        notes=[note for table in tables for note in table.attrs["notes"]],
        methods=_methods(modules, traits is not None, enrichment is not None),
    )


def _folded(command: str) -> dict[str, Any]:
    return {"folded": True, "headings": _HEADINGS, "rest_in": f"the output of store {command}"}


def _tree(modules: Modules) -> Section:
    (unassigned, *sizes), arrays = modules.attrs["module_sizes"], modules.arrays
    bands = {
        "Before merging": modules.in_network("unmerged"),
        "Modules": modules.in_network("module"),
    }
    table = modules.hubs(5).groupby(["module", "colour"])["gene"].agg(", ".join)
    table = table.reset_index(name="hubs").assign(genes=sizes)
    return Section(
        "Modules",
        f"Of {len(modules.genes):,} genes, {sum(sizes):,} form {counted(len(sizes), 'module')}. "
        f"The other {unassigned:,} are grey.",
        Figure("dendrogram", "Each leaf is a gene.", dendrogram(arrays["linkage"], bands)),
        HtmlTable("modules", table, "module colour genes hubs", folded=len(sizes) > 15),
    )


def _fit(modules: Modules) -> Section:
    attrs, title = modules.attrs, "Scale-free fit"
    if "soft_threshold" not in attrs:
        return Section(title, f"The power {attrs['power']} was given, so none was scanned.")
    table, x = pd.DataFrame(attrs["soft_threshold"]), vega.number("power", "Power")

    def curve(y: vega.Spec, *guides: vega.Spec) -> vega.Spec:
        marks = [vega.guide(x=attrs["power"]), *guides, layer("line", x=x, y=y)]
        return {"layer": [*marks, vega.points(x=x, y=y)], "width": 300, "height": 200}

    fit = curve(vega.number("r2", "Scale-free R²"), vega.guide(y=attrs["recipe"]["r2_cut"]))
    spec = vega.chart(table, hconcat=[fit, curve(vega.number("mean_k", "Mean connectivity"))])
    return Section(
        title,
        power_note(attrs),
        Figure("scale-free-fit", "Dashes mark the chosen power and the cut.", spec),
    )


def _traits(table: pd.DataFrame) -> Section:
    is_r, is_clear = table["statistic"] == "r", table["fdr"] < _FDR
    joints = np.where(table["level"] == "", "", np.where(is_r, ": ", ", "))
    cells = pd.DataFrame(
        {"colour": table["colour"], "trait": table["trait"] + joints + table["level"]}
    )
    cells["shade"] = (
        table["estimate"].where(is_r, np.log2(table["estimate"].mask(is_r))).clip(-1, 1)
    )
    prefixes, stars = np.where(is_r, "", "HR "), np.where(is_clear, "*", "")
    cells["text"] = prefixes + table["estimate"].map("{:z.2f}".format).astype(object) + stars
    part = pd.factorize(cells["trait"])[0] // _TRAITS_A_FIGURE
    caption = (
        "Correlations, and hazard ratios (HR) per SD of the eigengene. "
        f"A star marks a false discovery rate under {_FDR}."
    )
    figures = [
        Figure(f"module-traits{f'-{number + 1}' if number else ''}", caption, _heatmap(own))
        for number, own in cells.groupby(part)
    ]
    shown = "colour trait level samples statistic estimate low high p p_rank fdr"
    return Section(
        "Modules and traits",
        f"Of {counted(len(table), 'pair')} of a module and a trait, {is_clear.sum():,} have a "
        f"false discovery rate under {_FDR}.",
        *figures,
        HtmlTable("traits", table.sort_values("fdr"), shown, **_folded("traits")),
    )


def _heatmap(cells: pd.DataFrame) -> vega.Spec:
    x = vega.name("trait", axis={"labelAngle": -40, "labelLimit": 220})
    at = {"x": x, "y": vega.name("colour")}
    scale = {"domain": [-1, 0, 1], "range": ["#4393c3", "white", "#e0604a"], "interpolate": "rgb"}
    shade = {"field": "shade", "type": "quantitative", "scale": scale, "legend": None}
    marks = [layer("rect", {"tooltip": None}, **at, color=shade)]
    marks.append(layer("text", {"color": "black"}, **at, text={"field": "text"}))
    return vega.chart(cells, layer=marks, width={"step": 56}, height={"step": 22})


def _enrichment(table: pd.DataFrame) -> Section:
    title, clear = "Gene sets", table[table["fdr"] < _FDR]
    if clear.empty:
        return Section(title, f"No module has a gene set at a false discovery rate under {_FDR}.")
    best = clear.groupby("module").head(_SETS_DRAWN)
    bars = pd.DataFrame({"row": best["colour"] + ": " + best["gene_set"]})
    bars["strength"], bars["rgb"] = -np.log10(best["fdr"].clip(1e-300)), best["module"].map(rgb)
    mark = layer(
        "bar",
        {"stroke": "#555", "strokeWidth": 0.5},
        x=vega.number("strength", "-log10 of the false discovery rate", zero=True)
        | {"stack": None},
        y=vega.name("row", axis={"labelLimit": 420}),
        color={"field": "rgb", "type": "nominal", "scale": None},
    )
    spec = vega.chart(bars, **mark, width=320, height={"step": 18})
    shown = "colour gene_set module_genes set_genes shared fold p fdr"
    listed = clear.groupby("module").head(_SETS_LISTED)
    return Section(
        title,
        f"Gene sets are enriched in {counted(clear['module'].nunique(), 'module')}, at a false "
        f"discovery rate under {_FDR}.",
        Figure("gene-sets", f"The best {_SETS_DRAWN} of each module.", spec),
        HtmlTable("gene-sets", listed, shown, ("colour",), **_folded("enrich")),
    )


def _hubs(modules: Modules) -> Section:
    hubs = modules.hubs(_HUBS)
    return Section(
        "Hubs",
        f"The {_HUBS} genes with the highest connectivity in each module, clockwise from the top. "
        "Lines are their strongest topological overlaps.",
        *(
            Figure(f"hubs-{colour}", f"Module {module}.", _ring(modules, module, colour, own))
            for (module, colour), own in hubs.groupby(["module", "colour"])
        ),
        HtmlTable("hubs", hubs, "colour gene k_within kme", ("colour",), **_folded("hubs")),
    )


def _ring(modules: Modules, module: int, colour: str, hubs: pd.DataFrame) -> vega.Spec:
    angles = 2 * np.pi * (np.arange(len(hubs)) + 0.5) / len(hubs)
    nodes = pd.DataFrame({"gene": hubs["gene"], "x": np.sin(angles), "y": np.cos(angles)})
    edges, at = modules.subgraph(module, top=_HUBS).to_pandas(), nodes.set_index("gene")
    edges = edges.join(at, on="source").join(at, on="target", rsuffix="2")
    look = {"type": "quantitative", "axis": None, "scale": {"domain": [-1.1, 1.1], "nice": False}}
    xy = {"x": {"field": "x", **look}, "y": {"field": "y", **look}}
    width: vega.Spec = {"field": "weight", "type": "quantitative", "legend": None}
    width["scale"] = {"range": [0.4, 2.5], "zero": False}
    ends = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    lines = layer("rule", {"color": "#9aa3ab"}, **xy, **ends, strokeWidth=width)
    dots = {"color": rgb(module), "stroke": "#333", "strokeWidth": 0.7, "size": 130, "opacity": 1}
    side = {
        "align": {"expr": "datum.x > 0 ? 'left' : 'right'"},
        "dx": {"expr": "datum.x > 0 ? 9 : -9"},
    }
    names = layer("text", side | {"color": "black", "limit": 110}, **xy, text={"field": "gene"})
    marks = [lines | {"data": vega.values(edges)}, layer("circle", dots, **xy), names]
    return vega.chart(nodes, layer=marks, width=130, height=130, title=colour, padding=12)


def _methods(modules: Modules, has_traits: bool, has_sets: bool) -> list[str]:
    attrs, recipe = modules.attrs, modules.attrs["recipe"]
    genes = len(modules.genes) - attrs["genes_left_out"]
    paragraphs = [
        f"A {recipe['network'].replace('_', ' ')} co-expression network of {genes:,} "
        f"genes in {attrs['patients']:,} samples was built with omicsbench, from the measure "
        f"{recipe['measure']} at power {attrs['power']} (Zhang and Horvath 2005). The genes were "
        f"clustered in one block, by average linkage on their {recipe['tom_type']} topological "
        "overlap. The dynamic hybrid cut (Langfelder, Zhang and Horvath 2008) had "
        f"deep split {recipe['deep_split']}, "
        f"cut height {recipe['cut_height']:g} and at least {attrs['min_size']} genes a module. "
        f"Modules whose eigengenes correlated above {1 - recipe['merge_height']:g} were merged "
        "(Langfelder and Horvath 2008)."
    ]
    if has_traits:
        paragraphs.append(
            "Eigengenes were correlated with each numeric trait, and with each category against "
            "the rest; survival was fitted by Cox regression. The false discovery rate is "
            "Benjamini and Hochberg's, of the larger of the p-values on values and on ranks."
        )
    if has_sets:
        paragraphs.append(
            "Modules were tested against gene sets by the hypergeometric test, with the network's "
            "genes as the background, and Benjamini and Hochberg's correction over all pairs."
        )
    return paragraphs
