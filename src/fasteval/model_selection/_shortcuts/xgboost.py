"""XGBoost can predict from the first n rounds of a longer run."""

from typing import Any

from .base import Shortcut, is_integer


class XGBoost(Shortcut):
    package = "xgboost"
    classes = ("XGBClassifier", "XGBRegressor")
    varying = ("n_estimators",)

    def __init__(self, members: list[Any], X: Any, y: Any, params: dict[str, Any]) -> None:
        if params.keys() - {"sample_weight"}:
            raise ValueError("A model to continue from shifts the rounds.")
        super().__init__(members, X, y, params)

    @classmethod
    def accepts(cls, estimator: Any) -> bool:
        return (
            super().accepts(estimator)
            and is_integer(estimator.random_state)
            and estimator.booster in (None, "gbtree")  # "dart" rescales earlier trees
            and not callable(estimator.objective)
            and not estimator.callbacks
            and not estimator.early_stopping_rounds
            and not getattr(estimator, "kwargs", None)
        )

    def respond(self, member: Any, method: str, query: Any) -> Any:
        return getattr(self.model, method)(query, iteration_range=(0, int(member.n_estimators)))
