"""Which of 20 models beats the champion, in which segment, and is the difference real?

Usage: python examples/compare_models.py [PICTURE]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import fasteval

SEGMENTS = {"web": 0.6, "mobile": 0.3, "store": 0.08, "partner": 0.02}
MODELS = ["champion", *(f"challenger_{number:02}" for number in range(1, 20))]


def write_log(path: Path, n_rows: int) -> None:
    """Make up a log of predictions. Each model sees the true risk through its own noise."""
    rng = np.random.default_rng(0)
    segment = rng.choice(len(SEGMENTS), n_rows, p=list(SEGMENTS.values()))
    risk = rng.normal(-2, 1.5, n_rows)
    columns = {
        "label": rng.logistic(risk) > 0,
        "segment": pa.DictionaryArray.from_arrays(segment, list(SEGMENTS)),
    }
    for model, overall in zip(MODELS, [0.7, *np.linspace(0.5, 0.9, 19)], strict=True):
        noise = overall + rng.normal(0, 0.05, len(SEGMENTS)) * (model != "champion")
        columns[model] = 1 / (1 + np.exp(-rng.normal(risk, noise[segment])))
    pq.write_table(pa.table(columns), path)


def main(picture: str = "compare_models.png", n_rows: int = 200_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "predictions.parquet"
        write_log(log, n_rows)
        start = time.perf_counter()
        result = fasteval.evaluate(
            log,
            y_true="label",
            y_score=MODELS,
            metrics=["roc_auc", "average_precision"],
            by="segment",
            baseline="champion",
            confidence_level=0.95,
            random_state=0,
        )
        seconds = time.perf_counter() - start
    print(result)
    print(f"\n{len(MODELS)} models on {n_rows:,} rows took {seconds:.1f} s.")

    wins = (result["diff"] > 0) & (result["p_adjusted"] < 0.05) & (result["metric"] == "roc_auc")
    for segment in SEGMENTS:
        better = result["model"][wins & (result["segment"] == segment)]
        print(f"Higher AUC in {segment}, after Holm's correction: {', '.join(better) or 'none'}")

    result.plot("diff").savefig(picture, dpi=100)
    print(f"Saved {picture}.")


if __name__ == "__main__":
    main(*sys.argv[1:2])
