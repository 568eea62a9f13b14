"""LightGBM can predict from the first n rounds of a longer run."""

from typing import Any

from .base import Shortcut, is_integer


class LightGBM(Shortcut):
    package = "lightgbm"
    classes = ("LGBMClassifier", "LGBMRegressor")
    varying = ("n_estimators",)

    def __init__(self, members: list[Any], X: Any, y: Any, params: dict[str, Any]) -> None:
        if params.keys() - {"sample_weight"}:
            raise ValueError("Callbacks and early stopping can depend on the number of rounds.")
        super().__init__(members, X, y, params)

    @classmethod
    def accepts(cls, estimator: Any) -> bool:
        # Extra keywords include aliases of the round count and the boosting type.
        extras = estimator.get_params().keys() - type(estimator)().get_params().keys()
        return (
            super().accepts(estimator)
            and is_integer(estimator.random_state)
            and estimator.boosting_type == "gbdt"  # "dart" rescales earlier trees
            and not callable(estimator.objective)
            and extras <= {"verbose", "verbosity", "deterministic", "max_bin", "force_row_wise"}
        )

    def respond(self, member: Any, method: str, query: Any) -> Any:
        return getattr(self.model, method)(query, num_iteration=member.n_estimators)
