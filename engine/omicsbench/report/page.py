"""Fills a template that extends page.html, which brings the style and the charts' scripts."""

from functools import cache
from typing import Any

import jinja2
import vl_convert


def render_page(template: str, **content: Any) -> str:
    return render_fragment(template, **content, vega=_vega())


def render_fragment(template: str, **content: Any) -> str:
    return _environment().get_template(template).render(content)


@cache
def _environment() -> jinja2.Environment:
    loader, strict = jinja2.PackageLoader("omicsbench.report"), jinja2.StrictUndefined
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=strict, trim_blocks=True, lstrip_blocks=True
    )


@cache
def _vega() -> str:
    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
