"""Every private name that we read from scikit-learn or NumPy, imported when first used."""

from importlib import import_module
from typing import Any

_HOMES = {
    "InvalidParameterError": "sklearn.utils._param_validation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]
