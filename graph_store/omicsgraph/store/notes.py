"""What a user should be told about an entry of a store, from its attributes."""

from typing import Any

from omicsbase.errors import counted, some
from omicsgraph.graphs.graph import pair_count


def notes(attrs: dict[str, Any]) -> list[str]:
    lines = []
    if constant := attrs.get("constant_genes"):
        lines.append(f"{counted(constant, 'gene')} never varied, and so associate with no other.")
    if missing := attrs.get("missing_share"):
        lines.append(
            f"{missing:.2%} of the values are missing. Each pair uses the patients that both have, "
            f"and has 0 if they are fewer than {attrs['least_shared']}."
        )
    if rare := attrs.get("rarely_seen_genes"):
        lines.append(f"That leaves {counted(rare, 'gene')} with no association at all.")
    if "soft_threshold" in attrs:
        lines.append(power_note(attrs))
    if left_out := attrs.get("genes_left_out"):
        genes = counted(left_out, "gene")
        lines.append(f"The network leaves out {genes}: constant, or missing in half the samples.")
    if sparse := attrs.get("samples_left_out"):
        samples = counted(sparse, "sample")
        lines.append(f"The network leaves out {samples} with half or more of the genes missing.")
    if sizes := attrs.get("module_sizes"):
        lines.append(
            f"The largest module has {sizes[1]:,} genes, and {sizes[0]:,} are in none."
            if sizes[1:]
            else "No genes form a module; a lower power or min_size may find some."
        )
    if density := attrs.get("recipe", {}).get("density"):
        statistics = attrs["statistics"]
        if statistics["edges"] < round(density * pair_count(statistics["nodes"])):
            lines.append(f"The density falls short of {density}: no other pair has any adjacency.")
    if "edges_left" in attrs:
        lines.append(f"It keeps {attrs['edges_left']:.1%} of the original edges.")
    if sources := attrs.get("sources"):
        lines.append(f"Read from {', '.join(sources)}.")
    if coverage := attrs.get("coverage"):
        lines.append(_coverage(coverage))
    return lines


def power_note(attrs: dict[str, Any]) -> str:
    power, cut = attrs["power"], attrs["recipe"].get("r2_cut", 0.85)
    fit = next(row["r2"] for row in attrs["soft_threshold"] if row["power"] == power)
    if attrs["scale_free"]:
        return f"Power {power} is the first with a scale-free R² over {cut} ({fit:.2f})."
    return f"No power reaches a scale-free R² of {cut}; {power} fits best ({fit:.2f})."


def _coverage(coverage: dict[str, Any]) -> str:
    counts = {
        "through an alias": coverage["by_alias"],
        "to several nodes": coverage["to_several_nodes"],
        "to a node that another gene has too": coverage["sharing_a_node"],
    }
    ways = ", ".join(f"{count:,} {way}" for way, count in counts.items() if count)
    line = (
        f"{coverage['matched']:,} of {coverage['genes']:,} genes matched"
        f"{f' ({ways})' if ways else ''}, and {coverage['connected']:,} have an edge."
    )
    if coverage["unmatched"]:
        line += f" Unmatched: {some(coverage['unmatched'], 3)}."
    if coverage["ambiguous"]:
        line += f" Of those, {some(coverage['ambiguous'], 3)} had only an ambiguous alias."
    return line
