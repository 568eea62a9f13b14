"""Fast, exact evaluation of machine-learning models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .batch.evaluation import evaluate
    from .batch.evaluator import Evaluator
    from .batch.results import Result
    from .batch.thresholds import best_threshold

__all__ = ["Evaluator", "Result", "best_threshold", "evaluate"]

# Imported on first use, so that ``import fasteval.metrics`` does not pay for them.
_HOMES = {
    "Evaluator": "evaluator",
    "Result": "results",
    "best_threshold": "thresholds",
    "evaluate": "evaluation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f".batch.{_HOMES[name]}", __name__), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
