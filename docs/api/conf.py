"""Sphinx settings for the API reference, which is generated from the docstrings."""

import svml_theory

project, release = "svml_theory", svml_theory.__version__
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "py:obj"
html_theme_options = {"page_width": "75em", "sidebar_width": "20em"}

autodoc_typehints = "none"  # the docstrings give shapes, which say more
autodoc_member_order = "bysource"
autodoc_default_options = {
    "members": True,
    "imported-members": True,
    "special-members": "__call__",
    # Our own base classes' methods, but not those that Python and scikit-learn document themselves.
    "inherited-members": "BaseException,tuple,BaseEstimator,_MetadataRequester,_SetOutputMixin",
    "exclude-members": "set_fit_request,fit_predict,fit_transform,get_feature_names_out",
}
napoleon_custom_sections = [("Attributes", "params_style")]  # listed like parameters
