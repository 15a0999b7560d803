import skemb

project = "skemb"
release = skemb.__version__
copyright = "2027, the skemb developers"
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
myst_heading_anchors = 3
numpydoc_show_class_members = False
autodoc_typehints = "none"
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator,_SetOutputMixin,tuple",
    "exclude-members": "get_metadata_routing,set_fit_request,set_score_request",
}
exclude_patterns = ["_build"]
