"""The commands that find WGCNA's modules, and ask about them."""

from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import omicsgraph
from omicsbase.errors import InputError, counted, some
from omicsbase.paths import typed_path
from omicsbase.staging import new_file, require_free
from omicsbench.cli.cohort_options import SAMPLES, as_in_a_study
from omicsbench.cli.exits import command, plain_errors
from omicsbench.cli.options import Keys, OnceEach, Options, option, out_option, with_options
from omicsbench.cli.store_build import (
    FROM_DATA,
    NETWORK,
    READING,
    RESUMES,
    Address,
    DaskAddress,
    NewName,
    compute_on,
)
from omicsbench.cli.store_output import (
    NameArgument,
    Replace,
    StoreOption,
    announce,
    remark,
    say,
    show_table,
)

if TYPE_CHECKING:
    import pandas as pd

    from omicsgraph.measures.measurements import Measurements
    from omicsgraph.modules.modules import Modules

commands = typer.Typer()

_CUT: Options = {
    "tom_type": (str, "unsigned (default) or signed. It matters only in an unsigned network."),
    "min_size": (int, "The fewest genes of a module (20)."),
    "deep_split": (int, "0 to 4; more gives more and smaller modules (2)."),
    "cut_height": (float, "Branches that join above this stay apart (0.995)."),
    "merge_height": (float, "Merge modules whose eigengenes lie within this, as 1 - r (0.15)."),
}
_TRAITS: Options = {name: own for name, own in SAMPLES.items() if name != "label"} | {
    "samples": (list[Path], "The sample table, unless FILE holds the traits. May repeat."),
    "trait": (list[str], "A column to test; by default all. May repeat."),
    "categorical": (list[str], "A column whose numbers are categories. May repeat."),
    "survival": (list[str], "TIME,EVENT or TIME,EVENT,VALUE, if names do not tell. May repeat."),
}
_SETS: Options = {
    "id_map": (Path, "A table that gives probes or proteins the ids of the gene sets."),
    "id_map_column": (str, "Its column with those ids."),
    "min_size": (int, "Skip sets with fewer of the network's genes (5)."),
    "max_size": (int, "Skip those with more (500)."),
}

DataFile = Annotated[Path, typer.Argument(help="A table of measurements.")]
TableOut = Annotated[Path | None, out_option("Write the whole table to this .csv or .tsv file.")]


@commands.command(cls=OnceEach)
@with_options(
    {
        "Reading FILE": READING,
        "The network": {"measure": FROM_DATA["measure"], **NETWORK},
        "The modules": _CUT,
    }
)
def modules(
    keys: Keys,
    file: DataFile,
    store: StoreOption,
    name: NewName,
    eigengenes: Annotated[Path | None, option("Write them to this .csv or .tsv file.")] = None,
    replace: Replace = False,
    address: Address = None,
    scheduler: DaskAddress = None,
) -> None:
    """Find WGCNA's modules, with each gene's membership and connectivity."""
    with plain_errors(RESUMES):
        _require_table_file(eigengenes, replace, file)
        opened = omicsgraph.GraphStore(store)
        table = _read(file, {key: keys.pop(key) for key in READING if key in keys})
        with compute_on(address, scheduler) as workers:
            found = opened.add_modules(name, table, scheduler=workers, **keys)
        size = f"{counted(len(found.colours), 'module')} among {len(found.genes):,} genes"
        size += f", from {found.attrs['patients']:,} samples"
        announce(f"modules/{name}", size, found.attrs)
        if found.attrs["patients"] < len(table.rows):
            say(f"  Samples left out: {some(_sparse_samples(table), 12)}.")
        if eigengenes:
            _give(found.eigengenes(table), eigengenes, replace)


@command(commands)
def hubs(
    name: NameArgument,
    store: StoreOption,
    top: Annotated[int, typer.Option("--top", "-k", help="How many of each module.")] = 10,
) -> None:
    """Show the best connected genes of each module."""
    show_table(omicsgraph.GraphStore(store).modules(name).hubs(top))


@command(commands)
@with_options({"Reading FILE": READING})
def eigengenes(
    keys: Keys,
    name: NameArgument,
    file: DataFile,
    store: StoreOption,
    out: Annotated[Path, out_option("The .csv or .tsv file to write.")],
    replace: Replace = False,
) -> None:
    """Write each patient's eigengenes, for the modules' own cohort or another."""
    _require_table_file(out, replace, file)
    _give(omicsgraph.GraphStore(store).modules(name).eigengenes(_read(file, keys)), out, replace)


@command(commands)
@with_options({"Reading FILE": READING})
def preservation(
    keys: Keys,
    name: NameArgument,
    file: DataFile,
    store: StoreOption,
    permutations: Annotated[int, option("Random sets of genes for each module.")] = 200,
    seed: Annotated[int, option("The same seed draws the same sets.")] = 0,
    out: TableOut = None,
    replace: Replace = False,
) -> None:
    """Show how well each module holds in another cohort, beside random sets of genes."""
    _require_table_file(out, replace, file)
    found = omicsgraph.GraphStore(store).modules(name)
    _give(found.preservation(_read(file, keys), permutations=permutations, seed=seed), out, replace)


@command(commands)
@with_options({"The traits": _TRAITS, "Reading FILE": READING})
def traits(
    keys: Keys,
    name: NameArgument,
    file: DataFile,
    store: StoreOption,
    out: TableOut = None,
    replace: Replace = False,
) -> None:
    """Test the eigengenes against numeric, categorical and survival columns."""
    _require_table_file(out, replace, file, *keys.get("samples", []))
    _give(_traits(omicsgraph.GraphStore(store).modules(name), file, keys), out, replace)


@command(commands)
@with_options({"The gene sets": _SETS})
def enrich(
    keys: Keys,
    name: NameArgument,
    gene_sets: Annotated[list[Path], typer.Argument(help="GMT files.")],
    store: StoreOption,
    fdr: Annotated[float, option("Show the rows up to this false discovery rate.")] = 0.05,
    out: TableOut = None,
    replace: Replace = False,
) -> None:
    """Test each module against gene sets, with the network's genes as the background."""
    _require_table_file(out, replace, *gene_sets)
    table = _enrichment(omicsgraph.GraphStore(store).modules(name), gene_sets, keys)
    _give(table if out else table[table["fdr"] <= fdr].drop(columns="genes"), out, replace)


@command(commands)
@with_options({"The traits": _TRAITS, "Reading FILE": READING, "The gene sets": _SETS})
def report(
    keys: Keys,
    name: NameArgument,
    store: StoreOption,
    out: Annotated[Path, out_option("The HTML file to write.")],
    file: Annotated[Path | None, typer.Argument(help="The measurements, for traits.")] = None,
    gene_sets: Annotated[list[Path] | None, option("A GMT file. May repeat.")] = None,
    replace: Replace = False,
) -> None:
    """Write one offline page on modules: their tree, traits, gene sets and hubs."""
    from omicsbench.report.modules_page import render_modules

    _require_free(out, replace, file, *keys.get("samples", []), *(gene_sets or []))
    found = omicsgraph.GraphStore(store).modules(name)
    of_sets = {key: keys.pop(key) for key in _SETS if key in keys}
    if (keys and not file) or (of_sets and not gene_sets):
        needed, given = ("FILE", keys) if keys and not file else ("--gene-sets", of_sets)
        raise InputError(f"--{next(iter(given)).replace('_', '-')} goes with {needed}")
    tested = _traits(found, file, keys) if file else None
    enriched = _enrichment(found, gene_sets, of_sets) if gene_sets else None
    for table in (tested, enriched):
        remark(*([] if table is None else table.attrs["notes"]))
    with new_file(typed_path(out), replace=replace) as partial:
        partial.write_text(render_modules(name, found, tested, enriched), encoding="utf-8")
    say(f"Wrote {out}")


def _read(file: Path, keys: Keys) -> "Measurements":
    from omicsbench.steps.unlabelled import load_measurements

    table = load_measurements({"data": file, **keys})
    remark(*table.notes)
    return table


def _sparse_samples(table: "Measurements") -> list[str]:
    """The store only counts them."""
    from omicsgraph.modules.screening import screen

    return [*compress(table.rows, ~screen(table.values).samples)]


def _traits(found: "Modules", file: Path, keys: Keys) -> "pd.DataFrame":
    from omicsbench.steps.unlabelled import load_with_traits

    named, categorical = keys.pop("trait", []), keys.pop("categorical", [])
    survival = [[*map(str.strip, one.split(",", 2))] for one in keys.pop("survival", [])]
    named += [column for one in survival for column in one[:2]] if named else []
    table, own = load_with_traits({"data": file, **keys}, named, categorical)
    tested = found.traits(table, own.table, survival=survival, groups=own.groups)
    tested.attrs["notes"] = [*table.notes, *own.notes, *tested.attrs["notes"]]
    return tested


def _enrichment(found: "Modules", gene_sets: list[Path], keys: Keys) -> "pd.DataFrame":
    from omicsbase.schema import validate
    from omicsbench.io.id_map import read_id_map
    from omicsbench.io.keys import ReadingKeys

    keys, notes = as_in_a_study(keys), []
    if "id_map" in keys:
        id_map = validate(ReadingKeys, {"id_map": keys.pop("id_map")}, "", Path()).id_map
        assert id_map is not None
        keys["ids"], note = read_id_map(id_map, found.genes)
        notes.append(note)
    table = found.enrich(gene_sets, **keys)
    table.attrs["notes"] = notes + table.attrs["notes"]
    return table


def _require_table_file(out: Path | None, replace: bool, *inputs: Path | None) -> None:
    from omicsgraph.store.tables import separator_of

    if out:
        separator_of(out)
        _require_free(out, replace, *inputs)


def _require_free(out: Path, replace: bool, *inputs: Path | None) -> None:
    """Before any work."""
    require_free(out := typed_path(out), replace=replace)
    if out.resolve() in [typed_path(one).resolve() for one in inputs if one]:
        raise InputError(f"{out} is an input of this command; choose another name")


def _give(table: "pd.DataFrame", out: Path | None, replace: bool) -> None:
    from omicsgraph.store.tables import export_table

    remark(*table.attrs["notes"])
    if out:
        export_table(table.reset_index() if table.index.name else table, out, replace=replace)
        say(f"Wrote {out}")
    else:
        show_table(table)
