"""How `make docs` builds the manual."""

import importlib.metadata

project, release = "omicsbench", importlib.metadata.version("omicsbench")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
autodoc_member_order, autodoc_typehints = "bysource", "none"
napoleon_use_ivar = True
html_theme, html_title = "furo", f"omicsbench {release}"
html_show_copyright = False
