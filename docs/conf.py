"""Sphinx's settings for this manual: `make docs`."""

import re

project = "fitgate"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "fitgate"
myst_enable_extensions = ["dollarmath", "amsmath"]
myst_heading_anchors = 4
autodoc_member_order = "bysource"
autodoc_typehints = "none"
add_module_names = False
default_role = "literal"

REPORT_LINK = re.compile(r"\[([^]]*)\]\((?:\.\./)+reports/([\w/-]+)\.md(#[\w.-]*|)\)")


def escape_markup(app, what, name, item, options, lines):
    """Docstrings are plain text, in which |E| and a * mean what they do in physics."""
    in_example = False
    if what == "property" and lines:
        lines[0] = f": {lines[0]}"  # or napoleon takes all before a colon for its type
    for number, line in enumerate(lines):
        in_example = line.startswith(">>>") or (in_example and bool(line))
        if not in_example:
            parts = line.split("`")
            parts[::2] = [re.sub(r"([*|]|_\b)", r"\\\1", part) for part in parts[::2]]
            lines[number] = "`".join(parts)


def link_to_report(app, name, source):
    """The site holds the report's pages, and not its Markdown."""
    up = "../" * name.count("/")
    source[0] = REPORT_LINK.sub(
        lambda link: f'<a href="{up}report/{link[2].replace("README", "index")}.html{link[3]}">{link[1]}</a>',
        source[0],
    )


def setup(app):
    app.connect("source-read", link_to_report)
    app.connect("autodoc-process-docstring", escape_markup, priority=400)  # before napoleon
