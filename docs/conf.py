"""Builds the manual as a site: `sphinx-build -W docs site`. With -W, a broken link fails it."""

project = "simmodels"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3  # the anchors that GitHub gives, so the pages work there too
autodoc_typehints = "none"  # the docstrings say it in words
napoleon_use_ivar = True
html_theme = "furo"
html_title = "simmodels"
html_show_copyright = False
