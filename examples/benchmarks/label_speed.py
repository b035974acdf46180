"""Time TopicLabelEstimator beside LogisticRegression on a million labeled rows.

The proportions take 800 MB, and the run about 3 GB in all.
"""

import argparse
import time

from sklearn.linear_model import LogisticRegression

from sklearn_hmom import TopicLabelEstimator
from sklearn_hmom.datasets import make_topic_labels

MODELS = {
    "LogisticRegression": LogisticRegression(),
    **{f'`"{m}"`': TopicLabelEstimator(m) for m in ("mle", "moments", "counts", "threshold")},
}


def seconds_to_fit(model, planted):
    is_counting = getattr(model, "method", None) in ("counts", "threshold")
    feedback = {"topic_feedback": planted.topic_feedback} if is_counting else {}
    start = time.perf_counter()
    model.fit(planted.data, planted.target, **feedback)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    n_rows = parser.parse_args().rows

    print("| Classes | Noise |", " | ".join(MODELS), '| Topics right, `"mle"` |')
    print("|---" * (len(MODELS) + 3) + "|")
    for n_classes, noise in (2, 0), (3, 0), (10, 0), (10, 0.2):
        planted = make_topic_labels(n_rows, n_topics=100, n_classes=n_classes, noise=noise)
        seconds = [min(seconds_to_fit(m, planted) for _ in range(2)) for m in MODELS.values()]
        n_right = sum(MODELS['`"mle"`'].topic_labels_ == planted.topic_labels)
        cells = [n_classes, noise, *(f"{s:.2f} s" for s in seconds), n_right]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
