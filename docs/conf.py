"""Sphinx settings for the book."""

project = html_title = "washa"
author = "The washa authors"
copyright = f"2027, {author}"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx-mathjax-offline"]
html_theme = "sphinx_book_theme"
html_theme_options = {"use_download_button": False}
html_copy_source = False
html_static_path = ["static"]
html_css_files = ["book.css"]
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_code_prompt_show = "Show the solution"
nb_code_prompt_hide = "Hide the solution"
