"""Made-up support tickets of an online shop, for trying the package without a download."""

import numpy as np
from sklearn.utils import Bunch

from .._utils.checks import check_integer
from .._utils.typing import Seed
from ._random import as_generator, capitalized, chosen

# In a sentence, one of the choices in each [a|b] is drawn, and ITEM is one of these.
ITEM = "[jacket|lamp|kettle|backpack|desk|blender|rug|chair|tent|monitor|order|order|item|item]"
OPENINGS = "[|||Hi, |Hello, |Good morning, |Hi there, |Sorry to bother you, but ]"
CLOSINGS = "[||| Thanks.| Please help.| Can you look into it?| What should I do?| Thank you!]"
SENTENCES = {
    "late delivery": [
        "my delivery is [late|delayed|a week late|late again].",
        "the [parcel|package|ITEM] [still has not|has not] arrived.",
        "tracking [has not moved|shows no delivery|says the parcel is late] [this week|today].",
        "[where is|when do I get] my [late delivery|parcel|delayed package]?",
        "the courier [missed|keeps changing] the delivery date.",
        "I am still waiting for the delivery of my ITEM.",
    ],
    "refund": [
        "I [want|would like|am asking for] a [refund|full refund] for the ITEM.",
        "I am still waiting for my [refund|money back].",
        "[when will|how soon can|should] the refund [reach|show on] my [bank account|card]?",
        "the refund was [less|smaller] than what I paid.",
        "[you promised|you approved|I requested] my refund [last week|ten days ago], but no money.",
    ],
    "return": [
        "how do I [return|send back] the ITEM?",
        "[please send|I need|I cannot print] a return label.",
        "the ITEM is the wrong [size|color], so I want to [return|exchange] it.",
        "is [a return|an exchange] free within 30 days?",
        "where do I drop off my return?",
    ],
    "damaged item": [
        "the ITEM [arrived|came] [damaged|broken|damaged and scratched].",
        "the box was [crushed|wet|torn] and the ITEM is [damaged|cracked].",
        "I [attach|have] photos of the [damage|broken part].",
        "[please send|can I get] a replacement for the [damaged|broken] ITEM?",
    ],
    "password": [
        "I [forgot|cannot reset|need to reset] my password.",
        "the link to reset my password [has expired|never came|does not work].",
        "I am locked out of my account and cannot log in.",
        "it says my password is wrong when I [log|sign] in.",
    ],
    "double charge": [
        "I was charged twice for [one|the same|my] ITEM.",
        "my [bank|card] statement shows [two payments|a duplicate payment].",
        "why was my card charged [twice|two times]?",
        "please reverse the [second|duplicate] charge.",
    ],
    "declined card": [
        "my [card|credit card|debit card] was declined at checkout.",
        "the payment [keeps failing|is declined|will not go through].",
        "my bank says the card is fine, but checkout [rejects|declines] it.",
        "I tried another card, and that was declined too.",
    ],
    "address": [
        "I need to [change|update|correct] my shipping address.",
        "the [shipping address|address|postcode] for the ITEM [has a typo|is wrong|is old].",
        "[we have moved|I moved house|we relocate soon], so [please use|note] the new address.",
        "[can|could] [it|the delivery|the ITEM] go to [my work|a different|my new] address?",
    ],
    "subscription": [
        "I want to [cancel|pause] my subscription.",
        "my [subscription|membership] renewed without notice.",
        "how do I stop the [monthly|yearly] [plan|subscription] from renewing?",
        "I cannot find where to cancel my [membership|subscription].",
    ],
    "app crash": [
        "the app [crashes|freezes] [on launch|when I open my basket|since the update].",
        "[since|after] the [update|new version], the app [crashes|is blank|will not start].",
        "the app crashes on my [phone|tablet|iPad] [every time|again|even after a restart].",
    ],
}
# [theme, month]: how often each theme comes up, from January to June.
RATES = np.array([[4, 4, 3, 2, 3, 2, 2, 2, 2, 0]] * 6).T
RATES[0, 5], RATES[-1, 5] = 9, 3
SECOND_THEME = 0.1  # the share of tickets that also mention another theme


def make_tickets(n_documents: int = 3000, *, random_state: Seed = 0) -> Bunch:
    """Make up half a year of support tickets for an online shop.

    A ticket is two sentences drawn from templates, so its theme is easier to find than
    that of a real one. Nine themes occur from January to June 2026. In June, late deliveries double
    and a tenth theme appears: the shop's app crashes.

    Parameters
    ----------
    n_documents : int, default=3000
        The number of tickets.
    random_state : int, RandomState instance or None, default=0
        Seeds the draw.

    Returns
    -------
    sklearn.utils.Bunch
        `data`, the texts; `dates`, their days in rising order, as ``datetime64``; and `target`,
        each text's index into `target_names`, the themes.

    Examples
    --------
    >>> from sklearn_hmom.datasets import make_tickets
    >>> tickets = make_tickets(500)
    >>> len(tickets.data), tickets.target_names[:2]
    (500, ['late delivery', 'refund'])
    """
    check_integer("n_documents", n_documents, 1)
    rng, templates = as_generator(random_state), list(SENTENCES.values())
    days = np.arange("2026-01-01", "2026-07-01", dtype="datetime64[D]")
    rates = RATES[:, days.astype("datetime64[M]").astype(int) % 12].T  # [day, theme]
    cells = rng.choice(rates.size, n_documents, p=rates.ravel() / rates.sum())
    day, target = np.divmod(
        cells[np.argsort(cells // len(templates), kind="stable")], len(templates)
    )

    def filled(template: str) -> str:
        return chosen(chosen(template, rng).replace("ITEM", ITEM), rng)

    def ticket(theme: int) -> str:
        drawn = rng.choice(templates[theme], 2, replace=False).tolist()
        if rng.random() < SECOND_THEME:
            drawn[1] = rng.choice(templates[rng.integers(len(templates) - 1)])
        first, second = map(filled, drawn)
        return f"{capitalized(filled(OPENINGS) + first)} {capitalized(second)}{filled(CLOSINGS)}"

    data = [ticket(theme) for theme in target]
    return Bunch(data=data, dates=days[day], target=target, target_names=list(SENTENCES))
