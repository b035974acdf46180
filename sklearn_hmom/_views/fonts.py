"""Find installed fonts for the characters that matplotlib's own lack."""

import warnings
from collections.abc import Iterable
from contextlib import suppress

from matplotlib import font_manager, rcParams
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager, get_font


def font_families(texts: Iterable[str]) -> list[str]:
    """Return the configured families, followed by those that the texts need."""
    families = list(rcParams["font.family"])
    missing = {character for text in texts for character in text if character.isprintable()}
    for family in families:
        missing -= _drawn_by(findfont(FontProperties(family=[family])), missing)
    if missing:
        _add_new_fonts()
        fonts = sorted(filter(_is_usable, fontManager.ttflist), key=_plainest_first)
        drawn = {font.name: _drawn_by(font.fname, missing) for font in reversed(fonts)}
        names = [font.name for font in fonts]
        while missing:
            best = max(names, key=lambda name: len(drawn[name] & missing))
            if not drawn[best] & missing:
                _warn(missing)
                break
            families.append(best)
            missing -= drawn[best]
    return families


def _drawn_by(path: str, characters: set[str]) -> set[str]:
    try:
        font = get_font(path)
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}


def _add_new_fonts() -> None:
    """matplotlib lists the fonts once, and then misses those that are installed later."""
    known = {font.fname for font in fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - known):
        with suppress(OSError, RuntimeError):  # a bitmap font, or a damaged one
            fontManager.addfont(path)


def _is_usable(font: FontEntry) -> bool:
    """Last Resort has a placeholder for every character."""
    return font.style == "normal" and "lastresort" not in font.name.lower().replace(" ", "")


def _plainest_first(font: FontEntry) -> tuple[bool, bool, bool, str]:
    is_regular = font.weight in (400, "normal", "regular")
    return not is_regular, "Sans" not in font.name, "Mono" in font.name, font.name


def _warn(missing: set[str]) -> None:
    warnings.warn(
        f"No installed font has the characters {''.join(sorted(missing)[:8])!r}, so they draw as "
        "boxes. Install a Noto font for their script, from fonts.google.com/noto or with "
        "`apt install fonts-noto-cjk fonts-noto-core`, and plot again; or use export_html.",
        stacklevel=5,
    )
