"""Made-up answers of hotel guests to an open question, with the faults of real ones."""

import numpy as np
from sklearn.utils import Bunch

from .._utils.checks import check_integer
from .._utils.typing import Seed
from ._random import as_generator, capitalized, chosen

# In a remark, one of the choices in each [a|b] is drawn.
REMARKS = {
    "Bed": [
        "the bed [in our room |]was [too hard|too soft|very comfortable|lumpy]",
        "[the mattress sagged|a firm mattress|the best mattress], [so we slept badly|slept well]",
        "[thin|soft|not enough] pillows on the bed",
        "[we asked for|they gave us] a [double|king size|sofa] bed",
    ],
    "Cleanliness": [
        "[the|our] room was [dirty|not clean|spotlessly clean|dusty and dirty]",
        "[stains|hair|dust] on the [carpet|towels|sheets], [not clean at all|really dirty]",
        "housekeeping [did not clean|forgot to clean|came to clean] the room",
        "the bathroom was [dirty|clean|not very clean]",
    ],
    "Noise": [
        "[too much|constant|hardly any] noise from the [street|corridor|next room|bar]",
        "the room was [noisy|very noisy|quiet] at night",
        "[loud music|traffic noise|slamming doors] kept us awake [all|half the] night",
        "thin walls, [so the noise carries|very noisy]",
    ],
    "Shower": [
        "[no|plenty of|hardly any] hot water in the shower",
        "the shower [in our room |][leaked|was cold|had no pressure|was excellent]",
        "[weak|good|great] water pressure in the [bathroom|shower]",
        "the shower drain was blocked",
    ],
    "Breakfast": [
        "[the |]breakfast was [delicious|cold|excellent|disappointing|very good]",
        "[good|little|great] choice of food at the breakfast buffet",
        "[fresh|stale|no] [bread|fruit|pastries] and [weak|good] coffee at breakfast",
        "the [eggs|coffee|juice] at the buffet ran out",
    ],
    "Restaurant": [
        "dinner in the restaurant was [delicious|slow|excellent|bland]",
        "the [restaurant|dinner] menu had [few|good|no] [vegetarian|fish|local] dishes",
        "[tasty|cold|lovely] food and [good|poor] wine in the restaurant",
        "we could not get a table for dinner",
    ],
    "Check-in": [
        "[check-in|checking in] [took ages|was slow|was quick|took an hour]",
        "a [long|slow|short] queue at [check-in|reception]",
        "reception [had lost|could not find] our booking at check-in",
        "we had to wait [an hour|until five|in the lobby] to check in",
    ],
    "Staff": [
        "[the |]staff were [friendly|rude|helpful|friendly and helpful|unhelpful]",
        "[very|such|really] [friendly|kind|polite] staff [at reception|everywhere|at the desk]",
        "the [manager|receptionist|porter] was [helpful|rude|friendly]",
        "[thanks to|no smile from] the staff at the front desk",
    ],
    "Wifi": [
        "the wifi [was slow|kept dropping|did not work|was fast]",
        "[no|weak|good] wifi signal [upstairs|on our floor|in the lobby]",
        "[could not|hard to|easy to] connect to the [wifi|internet]",
        "the internet connection was [too slow for work|unreliable|fine]",
    ],
    "Parking": [
        "[parking|the parking garage] was [full|tight|easy|hard to find]",
        "[no|plenty of|hardly any] [parking spaces|space for the car]",
        "we had to leave the car [far away|outside the garage], as parking was full",
        "[secure|free|dark] parking [under|behind] the hotel",
    ],
    "Pool": [
        "the [pool|swimming pool] was [closed|crowded|lovely|heated]",
        "the kids [loved|could not use] the pool",
        "[nice|small|tired] pool and [sauna|spa|gym]",
        "[no|too few|plenty of] sun loungers by the pool",
    ],
    "Price": [
        "[poor|good|great|terrible] value for money",
        "[far too|a bit|not] expensive for [what you get|three stars|the price class]",
        "the price was [high|fair|higher than quoted]",
        "[hidden|extra] fees on the bill made it expensive",
    ],
}
# [subject, first and last day]: how often each comes up. It changes evenly in between.
RATES = np.array([[3, 4, 3, 2, 5, 2, 3, 5, 1, 2, 2, 3], [3, 4, 3, 2, 5, 2, 3, 5, 5, 2, 2, 3]]).T
N_SUBJECTS = [0.6, 0.3, 0.1]  # the shares of answers with one, two and three
JOINTS = "[. |. |. |, but |, and |; ]"
BLANKS = "[||| |-|...]"
STRAYS = (
    "[My cousin|A neighbor|Grandma|Our dentist|Nobody|Your mascot|Whoever|Uncle|Everybody] "
    "[collects|juggles|photographs|dislikes|imitates|sells|knits|forecasts|sketches] "
    "[walruses|comets|tubas|pylons|haikus|glaciers|turnips|kayaks|fossils|quasars|bagpipes]"
)
BLANK_SHARE, STRAY_SHARE = 0.08, 0.005


def make_survey(n_documents: int = 3000, *, random_state: Seed = 0) -> Bunch:
    """Make up a year of hotel guests' answers to "What stood out about your stay?".

    An answer has up to three of twelve subjects, drawn from templates. Some are blank, and a few
    are about nothing that anybody else mentions. Over 2026, the wifi comes up more and more.

    Parameters
    ----------
    n_documents : int, default=3000
        The number of answers.
    random_state : int, RandomState instance or None, default=0
        Seeds the draw.

    Returns
    -------
    sklearn.utils.Bunch
        `data`, the texts; `dates`, their days in rising order, as ``datetime64``; `target`, the
        index into `target_names` of each text's main subject; and `mentions`, an indicator of all
        its subjects. The last name is "Other", for blanks and strays.

    Examples
    --------
    >>> from sklearn_hmom.datasets import make_survey
    >>> survey = make_survey(500)
    >>> survey.mentions.shape, survey.target_names[-3:]
    ((500, 13), ['Pool', 'Price', 'Other'])
    """
    check_integer("n_documents", n_documents, 1)
    rng, templates = as_generator(random_state), list(REMARKS.values())
    days = np.sort(rng.integers(365, size=n_documents))
    data, target = [], np.full(n_documents, len(templates))
    mentions = np.zeros((n_documents, len(templates) + 1), dtype=bool)
    for row, (day, kind) in enumerate(zip(days, rng.random(n_documents), strict=True)):
        if kind < BLANK_SHARE + STRAY_SHARE:
            data.append(chosen(BLANKS if kind < BLANK_SHARE else STRAYS, rng))
            mentions[row, -1] = True
            continue
        rates, n_subjects = RATES @ [364 - day, day], 1 + rng.choice(3, p=N_SUBJECTS)
        subjects = rng.choice(len(rates), n_subjects, replace=False, p=rates / rates.sum())
        target[row], mentions[row, subjects] = subjects[0], True
        # The main subject gets a second remark whenever there are others.
        remarks = [*rng.choice(templates[subjects[0]], min(n_subjects, 2), replace=False)]
        remarks += [rng.choice(templates[subject]) for subject in subjects[1:]]
        sentences = chosen(JOINTS.join(remarks), rng).split(". ")
        data.append(". ".join(map(capitalized, sentences)) + ".")
    dates, names = np.datetime64("2026-01-01") + days.astype("timedelta64[D]"), [*REMARKS, "Other"]
    return Bunch(data=data, dates=dates, target=target, mentions=mentions, target_names=names)
