"""Which keypoints trade places in a mirror, judged from their names alone."""

import re
from collections import Counter
from collections.abc import Sequence

Pair = tuple[int, int]

_WORDS = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_SIDES = ("left", "right")
# Parts that bodies have on both sides: such a name that finds no partner may well have an unrecognised one.
_LATERAL_PART = re.compile(
    "ear|eye(brow)?|cheek|sho(ulder)?|arm|elb(ow)?|wri(st)?|hand|thumb|finger|hip|thigh|knee?|ank(le)?|foot|heel|toe"
    "|(front|fore|mid|hind)?(leg|paw|limb)|hoof|wing|antenna|whisker"
)
_MEANINGLESS = re.compile(".|kpt?|keypoint|point|pt|joint|node|marker|landmark|(body)?part")
_MIDLINE = {"mid", "middle", "center", "centre", "between"}


def pair_sides(names: Sequence[str], stated: Sequence[Pair] = ()) -> tuple[tuple[Pair, ...], str]:
    """The mirror pairs, and the reason why mirroring is unsafe, which is empty if it is safe.

    Pairs that the file has `stated` are trusted, and vouch for the other names unless those say left or right.
    """
    words = list(map(_words, names))
    taken = {index for pair in stated for index in pair}
    free = {index: "".join(parts) for index, parts in enumerate(words) if index not in taken}
    matches = []
    for left in free:
        wanted = _right_hand_names(words[left])
        matches += [(left, right) for right, name in free.items() if name in wanted]
    uses = Counter(index for pair in matches for index in pair)
    pairs = (*stated, *((left, right) for left, right in matches if uses[left] == uses[right] == 1))
    for index in sorted(free.keys() - {index for pair in pairs for index in pair}):
        if uses[index] or names_a_side(names[index]) or (not stated and may_be_sided(names[index])):
            return pairs, f"'{names[index]}' may lie on one side of the body and has no certain partner"
    return pairs, "" if pairs else "no two names form a left and right pair"


def _right_hand_names(words: list[str]) -> set[str]:
    """What the partner would be called, lower case and without separators, if these words name a left part."""
    names = set()
    for index, word in enumerate(words):
        swapped = {word.replace("left", "right", 1)}
        if word.startswith("l"):
            swapped.add("r" + word[1:])
        if word.endswith("l") and (len(word) == 2 or _LATERAL_PART.fullmatch(word[:-1])):
            swapped.add(word[:-1] + "r")
        names |= {"".join([*words[:index], other, *words[index + 1 :]]) for other in swapped - {word}}
    return names


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def names_a_side(name: str) -> bool:
    return any(word in ("l", "r") or word.startswith(_SIDES) or word.endswith(_SIDES) for word in _words(name))


def may_be_sided(name: str) -> bool:
    letters = [word for word in _words(name) if not word.isdigit()]
    if all(map(_MEANINGLESS.fullmatch, letters)):
        return True
    stems = {*letters, *(w[1:] for w in letters if w[0] in "lr"), *(w[:-1] for w in letters if w[-1] in "lr")}
    return any(map(_LATERAL_PART.fullmatch, stems)) and not _MIDLINE.intersection(letters)
