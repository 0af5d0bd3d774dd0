"""A figure of the report, as an object that can be restyled and saved."""

import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import vl_convert

from omicsbase.errors import InputError, require_known
from omicsbase.paths import PathName, typed_path
from omicsbase.staging import replace_file
from omicsbench.report.vega import Spec

_OFFLINE: list[str] = []  # the addresses that a chart may load from
# Room for the labels in a viewer whose font is wider than the one that they were measured in.
_PADDING = {"left": 55, "right": 45, "top": 8, "bottom": 25}


@dataclass(frozen=True, eq=False, repr=False)
class Figure:
    """One of the report's figures, from `Results.figures`. A notebook draws it.

    Attributes
    ----------
    name, caption
        As in the report.
    spec
        The whole chart with its data, in Vega-Lite. `altair.Chart.from_dict` takes it.

    Examples
    --------
    >>> import omicsbench
    >>> figure = omicsbench.load_results("results/planted").figures["planted-leaderboard"]
    >>> figure.caption
    'The dashed line is chance.'
    """

    name: str
    caption: str
    spec: Spec

    def restyle(
        self,
        *,
        width: int | None = None,
        height: int | None = None,
        title: str | None = None,
        font: str | None = None,
        font_size: float | None = None,
        colours: Sequence[str] | None = None,
        show: str | None = None,
    ) -> "Figure":
        """Make a copy that looks different. What is not given stays as it is.

        Parameters
        ----------
        width, height
            Of the plot or of each panel, in pixels.
        title
            It stands above the plot.
        font, font_size
            Of all text.
        colours
            Of the series, in the order of the legend.
        show
            In a figure with a menu, the model or graph to show.

        Returns
        -------
        Figure
            The copy.

        Examples
        --------
        >>> import omicsbench
        >>> figure = omicsbench.load_results("results/planted").figures["planted-leaderboard"]
        >>> figure.restyle(width=300, font_size=9).spec["width"]
        300
        """
        spec = deepcopy(self.spec)
        style, sizes = spec["config"], {"width": width, "height": height}
        spec.get("spec", spec).update({key: one for key, one in sizes.items() if one})
        if title is not None:
            spec["title"] = title
        if font:
            style["font"] = font
        if font_size:
            for part in ("axis", "legend", "header"):
                style[part] |= {"labelFontSize": font_size, "titleFontSize": font_size}
            for part in ("title", "text"):
                style[part] |= {"fontSize": font_size}
        if colours:
            style["range"]["category"], style["mark"]["color"] = [*colours], colours[0]
            for part in spec.get("layer", ()):
                if (series := part["encoding"].get("color", {})).get("type") == "nominal":
                    series.get("scale", {}).pop("range", None)  # which would overrule them
        if show is not None:
            if "params" not in spec:
                raise InputError(f"the figure {self.name} has no menu")
            (menu,) = spec["params"]
            menu["value"] = require_known(show, menu["bind"]["options"], "choice of its menu")
        return replace(self, spec=spec)

    def save(self, path: PathName) -> None:
        """Write it to a file. This needs no browser and no network.

        Parameters
        ----------
        path
            Its ending says the format: .svg, .pdf, .png at 300 dots per inch, or .json.

        Examples
        --------
        >>> import omicsbench
        >>> figure = omicsbench.load_results("results/planted").figures["planted-leaderboard"]
        >>> figure.save("leaderboard.pdf")
        """
        makers = {
            ".svg": lambda: self._repr_svg_().encode(),
            ".pdf": lambda: vl_convert.svg_to_pdf(self._repr_svg_()),
            ".png": lambda: vl_convert.svg_to_png(self._repr_svg_(), ppi=300),
            ".json": lambda: json.dumps(self.spec).encode(),
        }
        file = typed_path(path).absolute()
        replace_file(file, makers[require_known(file.suffix.lower(), makers, "ending")]())

    def _repr_svg_(self) -> str:
        spec = self.spec | {"padding": _PADDING}
        return vl_convert.vegalite_to_svg(spec, allowed_base_urls=_OFFLINE)

    def __repr__(self) -> str:
        return f"<Figure {self.name}: {self.caption}>"
