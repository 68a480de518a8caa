"""Sphinx's settings. Build the site with ``sphinx-build -W docs build/manual``."""

import os

import genesift

project = "genesift"
author = "the genesift developers"
copyright = f"2027, {author}"
release = genesift.__version__

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
html_theme = "furo"
html_title = f"genesift {release}"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
myst_heading_anchors = 3
smartquotes_action = "D"  # dashes only, since quotes in a docstring are mostly code

# A link to a name without a page is a warning. Nothing links to other projects, so the build needs no network.
nitpicky = True
autodoc_typehints = "none"
# One entry may name several parameters or attributes, and what a tool returns is told in prose.
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style"), "Returns"]
# pp.Log and pp.log would share a file where case does not count, as on macOS.
autosummary_filename_map = {f"genesift.pp.{step}": f"genesift.pp.{step}-step" for step in ["Clip", "Impute", "Log"]}
INTERNAL = {
    "add_up", "expects_raw_values", "fit_study", "learns", "limit", "placed", "reference_", "remember",
    "standardised", "stored", "study_fdr", "survives", "trusting",
}  # fmt: skip

nb_execution_mode = "force"
nb_execution_timeout = 600  # a first run compiles the kernels
nb_execution_show_tb = True  # a failed cell is a warning, with its traceback
nb_execution_in_temp = True
nb_output_stderr = "warn"
nb_merge_streams = True
os.environ["PYTHONWARNINGS"] = "ignore:IProgress not found"  # tqdm misses its widgets, which a page cannot use


def skip_member(app, kind, name, member, skip, options):
    """Leave out what only the package itself uses, and scikit-learn's ``set_fit_request`` and its like."""
    return skip or name in INTERNAL or name.endswith("_request")


def setup(app):
    app.connect("autodoc-skip-member", skip_member)
