"""Which keypoints trade places in a mirror, judged from their names alone."""

import re
from collections.abc import Sequence

_WORDS = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_OPPOSITES = (("left", "right"), ("l", "r"))
_SIDE_WORDS = {word for pair in _OPPOSITES for word in pair}
# Parts that bodies have on both sides: such a name that finds no partner may well have an unrecognised one.
_LATERAL_PARTS = set(
    "ear eye eyebrow cheek shoulder sho arm elbow elb wrist wri hand thumb finger hip leg thigh knee kne ankle ank "
    "foot heel toe paw forepaw hindpaw forelimb hindlimb foreleg midleg hindleg hoof wing antenna whisker".split()
)
_MEANINGLESS = set("kp kpt keypoint point pt p joint j node marker landmark bodypart part".split())
_MIDLINE = {"mid", "middle", "center", "centre", "between"}


def pair_sides(names: Sequence[str]) -> tuple[tuple[tuple[int, int], ...], str]:
    """The (left, right) index pairs, and the reason why mirroring is unsafe, which is empty if it is safe."""
    words = [[word.lower() for word in _WORDS.findall(name)] for name in names]
    plain = ["".join(parts) for parts in words]
    partners: list[set[int]] = [set() for _ in names]
    pairs = []
    for left, parts in enumerate(words):
        wanted = _right_hand_names(parts)
        for right in (index for index, other in enumerate(plain) if other in wanted):
            partners[left].add(right)
            partners[right].add(left)
            pairs.append((left, right))
    certain = tuple((a, b) for a, b in pairs if len(partners[a]) == len(partners[b]) == 1)
    paired = {index for pair in certain for index in pair}
    for index, name in enumerate(names):
        if index not in paired and (partners[index] or _may_be_sided(words[index])):
            return certain, f"'{name}' may lie on one side of the body and has no certain partner"
    return certain, "" if certain else "no two names form a left and right pair"


def _right_hand_names(words: list[str]) -> set[str]:
    """What the partner would be called, lower case and without separators, if these words name a left part."""
    names = set()
    for index, word in enumerate(words):
        swapped = {word.replace("left", "right", 1)}
        if word.startswith("l"):
            swapped.add("r" + word[1:])
        if word.endswith("l") and (len(word) == 2 or word[:-1] in _LATERAL_PARTS):
            swapped.add(word[:-1] + "r")
        names |= {"".join([*words[:index], other, *words[index + 1 :]]) for other in swapped - {word}}
    return names


def _may_be_sided(words: list[str]) -> bool:
    letters = [word for word in words if not word.isdigit()]
    if all(word in _MEANINGLESS or len(word) == 1 for word in letters):
        return True
    if any(
        word in _SIDE_WORDS or word.startswith(("left", "right")) or word.endswith(("left", "right"))
        for word in letters
    ):
        return True
    if _MIDLINE.intersection(letters):
        return False
    stems = {*letters, *(w[1:] for w in letters if w[0] in "lr"), *(w[:-1] for w in letters if w[-1] in "lr")}
    return bool(stems & _LATERAL_PARTS)
