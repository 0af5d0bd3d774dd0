"""Fills a template that extends page.html, which brings the style and the charts' scripts."""

from functools import cache
from typing import Any

import jinja2
import vl_convert


def render_page(template: str, **content: Any) -> str:
    return _environment().get_template(template).render(content, vega=_vega())


@cache
def _environment() -> jinja2.Environment:
    loader, strict = jinja2.PackageLoader("omicsbench.report"), jinja2.StrictUndefined
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=strict, trim_blocks=True, lstrip_blocks=True
    )
    # A first screen is drawn here, so that it shows where scripts do not run.
    environment.globals["drawn"] = lambda spec: vl_convert.vegalite_to_svg(
        spec, allowed_base_urls=[]
    )
    return environment


@cache
def _vega() -> str:
    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
