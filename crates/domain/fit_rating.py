"""Usage: mekiki export --all --embeddings | fit_rating.py TRUTH

Fits the weights of `quality.rating`, writes them to src/analysis/rating.json, and prints how well
they predict photos that they were not fitted on. TRUTH is a JSON file whose `files` give each
photo's name a rating from 0 to 100. Afterwards, raise `ANALYSIS_REVISION`.

The present weights come from 600 photos of LIVE In the Wild, in a data folder of their own.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict

# From 0.3 to 1, the cross-validated figure moves by less than 0.01.
PENALTY = 0.6
# Scaled up, sharpness is hardly held back by the penalty.
SHARPNESS_SCALE = 2.0


def main() -> None:
    truth = json.loads(Path(sys.argv[1]).read_text())["files"]
    by_name = {Path(record["file"]).name: record for record in map(json.loads, sys.stdin)}
    rows, models = [], set()
    for name in sorted(truth):
        scene = next(step for step in by_name[name]["embeddings"] if step["step"] == "scene")
        rows.append([*scene["vectors"][0], SHARPNESS_SCALE * by_name[name]["quality"]["sharpness"]])
        models.add(scene["model"])
    (model,) = models
    features, ratings = np.array(rows), np.array([truth[name] / 100 for name in sorted(truth)])

    folds = KFold(10, shuffle=True, random_state=0)
    predicted = cross_val_predict(Ridge(PENALTY), features, ratings, cv=folds)
    print(f"Spearman's correlation over 10 folds: {spearmanr(predicted, ratings).statistic:.3f}")

    fit = Ridge(PENALTY).fit(features, ratings)
    table = {
        "model": model,
        "bias": round(fit.intercept_, 4),
        "sharpness": round(SHARPNESS_SCALE * fit.coef_[-1], 4),
        "weights": fit.coef_[:-1].round(4).tolist(),
    }
    (Path(__file__).parent / "src/analysis/rating.json").write_text(json.dumps(table) + "\n")


if __name__ == "__main__":
    main()
