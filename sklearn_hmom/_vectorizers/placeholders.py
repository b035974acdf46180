"""The names under which a vocabulary holds words that it must not spell out.

A digest lets the vocabulary know its word again, and so lets anyone test a guess. A shorter one
would not prevent that, and a new word that collided with it would pass for used twice, and be
spelled out. So digests are long enough to differ, and numbers, which can all be tried, get none.
"""

import re
from hashlib import blake2s
from typing import Any

DIGEST_LENGTH = 10  # hex digits: among 100,000 digests, one new word in ten million collides
_NUMBER = re.compile(r"(?:\D*\d){4}")  # four digits: a PIN, or one group of a card number
_PLACEHOLDER = re.compile(rf"<\?(?:[0-9a-f]{{{DIGEST_LENGTH}}}|#\d+)>\Z")


def is_number(word: Any) -> bool:
    """Tell whether a word has enough digits to be a secret."""
    return isinstance(word, str) and not word.isalpha() and _NUMBER.match(word) is not None


def digest_name(word: Any) -> str | None:
    """Return the placeholder by which a word is known again, or None if it must have none."""
    if not isinstance(word, str) or is_number(word):
        return None
    return f"<?{blake2s(word.encode('utf-8', 'surrogatepass')).hexdigest()[:DIGEST_LENGTH]}>"


def unmatched_name(column: int) -> str:
    """Return a placeholder that says nothing of its word."""
    return f"<?#{column}>"


def is_unmatched(name: Any) -> bool:
    return is_concealed(name) and "<?#" in name


def is_concealed(name: Any) -> bool:
    """Tell whether a feature name is a placeholder, perhaps after a FeatureUnion's prefix."""
    return isinstance(name, str) and name.endswith(">") and _PLACEHOLDER.search(name) is not None
