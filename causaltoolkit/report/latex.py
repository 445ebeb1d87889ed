"""Any text as LaTeX that stays text, and that pdflatex compiles without a package."""

import re
import unicodedata
from itertools import groupby

ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these two would be read as part of the line break before it.
    "[": "{[}",
    "*": "{*}",
}
NATIVE = "ßæÆœŒøØłŁıµ°±×÷·€£¥§©®™‰–—‘’“”…→←↑↓"  # noqa: RUF001  # besides letters with these accents:
ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
GREEK = re.compile(
    "GREEK (?:SMALL LETTER (?!OMICRON)|CAPITAL LETTER (?=GAM|DEL|THE|LAM|XI|PI|SIG|UPS|PHI|PSI|OME))(\\w+)"
)
LONGEST_WORD = 6  # a longer one may break between any two characters, if it does not fit


def latex(text: str, may_break: bool = False) -> str:
    r"""XeLaTeX and LuaLaTeX get every character. pdflatex spells out those that it has no glyph for.

    Examples
    --------
    >>> print(latex("Δ CO₂ in %"))
    $\Delta$ CO\textsubscript{2} in \%
    """
    words = []
    for word in unicodedata.normalize("NFC", text).split(" "):
        pieces: list[str] = []
        for is_known, run in groupby(word, lambda character: bool(_known(character))):
            characters = "".join(run)
            if is_known:
                pieces += map(_known, characters)
            else:
                spelt = r"\allowbreak{}".join(f"[U+{ord(character):04X}]" for character in characters)
                pieces.append(rf"{{\ifdefined\Umathchar {characters}\else {spelt}\fi}}")
        words.append(
            (r"\penalty500{}" if may_break and printed_length(word) > LONGEST_WORD else "").join(pieces)
        )
    return " ".join(words)


def printed_length(text: str) -> int:
    """The characters that pdflatex prints."""
    return sum(
        1 if _known(character) else len("[U+0000]") for character in unicodedata.normalize("NFC", text)
    )


def _known(character: str) -> str:
    """One character as pdflatex takes it; empty if it has none."""
    base, *accents = list(unicodedata.normalize("NFD", character))
    if character.isascii():
        return ESCAPES.get(character, character)
    if character in NATIVE or (base.isascii() and accents and accents[0] in ACCENTS and character < "\u0180"):
        return character
    if letter := GREEK.fullmatch(unicodedata.name(character, "")):
        name = letter[1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.capitalize() if character.isupper() else name.lower()}$"
    place, plain = (
        unicodedata.decomposition(character).split(" ")[0],
        unicodedata.normalize("NFKC", character),
    )
    plain = plain.replace("\N{MINUS SIGN}", "-")
    if place in ("<sub>", "<super>") and plain.isascii():
        return f"\\text{place[1:-1]}script{{{plain}}}"
    return ""
