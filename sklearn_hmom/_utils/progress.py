"""Show how far a fit has come: as a tqdm bar, or as plain lines without tqdm."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STAGES = ("reading", "solving moments", "refining", "labeling")

# Called with a stage and the share of it that is done.
Report = Callable[[str, float], None]


def stay_silent(stage: str, done: float) -> None:
    """Report nothing."""


@contextmanager
def progress(title: str, verbose: bool) -> Iterator[Report]:
    """Provide the function to report progress to."""
    if not verbose:
        yield stay_silent
        return
    try:
        from tqdm import tqdm
    except ImportError:
        yield _plain_lines(title)
        print(f"{title}: done", file=sys.stderr)
        return

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(desc=title, total=len(STAGES), bar_format=layout) as bar:

        def report(stage: str, done: float) -> None:
            bar.n = max(bar.n, STAGES.index(stage) + done)
            bar.set_postfix_str(stage)

        yield report
        bar.n = bar.total
        bar.set_postfix_str("done")


def _plain_lines(title: str) -> Report:
    seen = set()

    def report(stage: str, done: float) -> None:
        if stage not in seen:
            seen.add(stage)
            print(f"{title}: {stage}", file=sys.stderr)

    return report
