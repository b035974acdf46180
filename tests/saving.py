"""The ways of saving a model, and the files that releases saved."""

import copy
import io
import pickle
import warnings
from pathlib import Path

import joblib
import skops.io
from sklearn.exceptions import InconsistentVersionWarning


def through_joblib(model):
    file = io.BytesIO()
    joblib.dump(model, file)
    return joblib.load(io.BytesIO(file.getvalue()))


ROUND_TRIPS = {
    "pickle": lambda model: pickle.loads(pickle.dumps(model)),
    "joblib": through_joblib,
    "deepcopy": copy.deepcopy,
    # Nothing but the estimator's own class has to be trusted.
    "skops": lambda model: skops.io.loads(skops.io.dumps(model), trusted=[type(model)]),
}


def load(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        return pickle.loads((Path(__file__).parent / "saved" / f"{name}.pkl").read_bytes())
