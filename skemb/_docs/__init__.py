"""Text that several docstrings share, or that would crowd its module, filled in by name."""

import inspect
from string import Template

from skemb._docs.estimators import ATTRIBUTES, PARAMETERS, REFERENCES
from skemb._docs.methods import METHODS

_BLOCKS = {
    name: inspect.cleandoc(text)
    for name, text in (PARAMETERS | ATTRIBUTES | REFERENCES | METHODS).items()
}


def with_shared_docs[Documented](owner: Documented) -> Documented:
    """Replace each `$name` line of a class's or a method's docstring."""
    owner.__doc__ = Template(inspect.cleandoc(owner.__doc__ or "")).substitute(_BLOCKS)
    return owner
