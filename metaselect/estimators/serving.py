"""What `mlflow.pyfunc.load_model` calls to open a logged model."""

from typing import Any

import pandas as pd

from metaselect.estimators.saving import load_model


class ServedModel:
    def __init__(self, model: Any) -> None:
        self._model = model

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        return self._model.predict_table(model_input)

    def get_raw_model(self) -> Any:
        return self._model


def _load_pyfunc(data_path: str, model_config: dict[str, Any] | None = None) -> ServedModel:
    """MLflow fixes this name."""
    return ServedModel(load_model(data_path, (model_config or {}).get("trust", ())))
