"""Fills a template that extends page.html, which brings the style and the charts' scripts."""

import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

import jinja2

_PRINT_BUNDLE = """
import sys, vl_convert
sys.stdout.buffer.write(vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;").encode())
"""


def render_page(template: str, **content: Any) -> str:
    return render_fragment(template, **content, vega=bundle_scripts().result())


def render_fragment(template: str, **content: Any) -> str:
    return _environment().get_template(template).render(content)


@cache
def _environment() -> jinja2.Environment:
    loader, strict = jinja2.PackageLoader("omicsbench.report"), jinja2.StrictUndefined
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=strict, trim_blocks=True, lstrip_blocks=True
    )


@cache
def bundle_scripts() -> Future[str]:
    """Starts on the charts' scripts, in another process, since vl_convert holds the GIL."""
    command = [sys.executable, "-P", "-c", _PRINT_BUNDLE]  # -P: no file of the user's is imported
    return ThreadPoolExecutor(1).submit(
        subprocess.check_output,
        command,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,  # or a notebook's interrupt would leave a failure in the cache
    )
