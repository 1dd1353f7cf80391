"""Which edit introduced a line. A wrong answer is worse than none, so doubt gives none."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from runside.attribution.changes import Change
from runside.attribution.diffs import Hunk, essence
from runside.attribution.history import Blame

_WORD = re.compile(r"[^\W_]+")
_BARE_KEYWORDS = re.compile(
    r"(?i)\W*(?:else|try|finally|pass|break|continue|return|end|done|esac|then|default|endif)\W*"
)
_TELLING_LETTERS = 12
_NEARBY = 3
_LONGEST_RUN = 50
_TELLING_SUBJECT = 8
# Clocks, and git's whole seconds. A real diff is proof by itself, so it gets more benefit.
_SLACK_SECONDS, _WHOLE_FILE_SLACK_SECONDS = 60, 2

Tie = Literal["commit", "subject"]


class Origin(NamedTuple):
    change: Change
    neighbours: int
    """How many of the edit's lines around this one are around it in the file too."""
    tie: Tie | None
    """Whether the line's commit is one that the run made, or carries the subject of one."""


def is_trivial(line: str) -> bool:
    return sum(map(len, _WORD.findall(line))) < 2 or bool(_BARE_KEYWORDS.fullmatch(line))


def find_origin(
    text: list[str], number: int, changes: list[Change], blame: Blame | None
) -> Origin | None:
    """`changes` come oldest first, and `blame` is None for a line that is not committed."""
    lines = [line for line in map(essence, text) if line]
    at = sum(bool(line.strip()) for line in text[:number])
    origins: list[Origin] = []
    for change in changes:
        if _came_after(change, blame):
            continue
        if lines[at] in change.diff.removed and lines.count(lines[at]) == 1:
            origins = [origin for origin in origins if not _undoes(change, origin.change)]
        rewrites = change.diff.is_whole_file and _had_it(change, lines[at], changes)
        if not rewrites and (origin := _claim(change, lines, at, blame)):
            origins.append(origin)

    def strength(origin: Origin) -> tuple[object, ...]:
        added, in_place = origin.change.diff.added, origin.change.is_here and blame is None
        surviving = len(added.keys() & lines) / len(added)
        return origin.tie == "commit", in_place, bool(origin.tie), origin.neighbours, surviving

    best = max(map(strength, origins), default=None)
    strongest = [origin for origin in origins if strength(origin) == best]
    return strongest[-1] if len({origin.change.run.key for origin in strongest}) == 1 else None


def _came_after(change: Change, blame: Blame | None) -> bool:
    if blame is None or change.time is None:
        return False
    if change.diff.is_whole_file and not _tie(change, blame):
        # A rebase renews the commit's time, but not its author's.
        return change.time > blame.authored_at + _WHOLE_FILE_SLACK_SECONDS
    return change.time > blame.committed_at + _SLACK_SECONDS


def _undoes(later: Change, earlier: Change) -> bool:
    return later.root == earlier.root or later.is_here


def _had_it(change: Change, line: str, changes: list[Change]) -> bool:
    """Say whether an earlier edit shows the line in the file that this one wrote again."""
    had_it = False
    for earlier in changes:
        if earlier is change:
            break
        if earlier.root == change.root:
            shown = any(line in hunk.lines for hunk in earlier.diff.hunks)
            gone = earlier.diff.is_whole_file or line in earlier.diff.removed
            had_it = shown or (had_it and not gone)
    return had_it


def _claim(change: Change, lines: list[str], at: int, blame: Blame | None) -> Origin | None:
    """Return an edit's claim to the line, if it added that text and this is where it went."""
    line = lines[at]
    if line not in change.diff.added:
        return None
    places = [number for number, other in enumerate(lines) if other == line]
    tie = _tie(change, blame)
    for hunk, index in _additions(change, line):
        fits = [_fit(hunk, index, lines, place) for place in places]
        fit = fits[places.index(at)]
        if fit < max(fits) or fits.count(fit) > change.diff.added[line]:
            continue
        # With no neighbour to vouch for it, something else has to.
        stands_alone = len(hunk.lines) == 1 and (change.is_here or blame is not None)
        moved = change.is_here and sum(map(len, _WORD.findall(line))) >= _TELLING_LETTERS
        if fit or (len(places) == 1 and (tie or stands_alone or moved)):
            return Origin(change, fit, tie)
    return None


def _additions(change: Change, line: str) -> Iterator[tuple[Hunk, int]]:
    for hunk in change.diff.hunks:
        for index, (other, new) in enumerate(zip(*hunk, strict=True)):
            if new and other == line:
                yield hunk, index


def _fit(hunk: Hunk, index: int, lines: list[str], place: int) -> int:
    """Count the telling lines that lie on the same side of it in the hunk and in the file."""
    reach = _LONGEST_RUN
    before = hunk.lines[max(0, index - reach) : index], lines[max(0, place - reach) : place]
    after = hunk.lines[index + 1 : index + 1 + reach], lines[place + 1 : place + 1 + reach]
    count = 0
    for recorded, present in ((before[0][::-1], before[1][::-1]), after):
        pairs = enumerate(zip(recorded, present, strict=False))
        unbroken = next((n for n, (a, b) in pairs if a != b), min(len(recorded), len(present)))
        near = present[unbroken : 2 * _NEARBY]
        shared = recorded[:unbroken] + [line for line in recorded[unbroken:_NEARBY] if line in near]
        count += sum(not is_trivial(line) for line in shared)
    return count


def _tie(change: Change, blame: Blame | None) -> Tie | None:
    if blame is None:
        return None
    if any(blame.commit.startswith(commit.sha) for commit in change.commits):
        return "commit"
    # A rebase keeps the subject, and a squash merge lists it.
    subjects = [commit.subject for commit in change.commits]
    if any(len(subject) >= _TELLING_SUBJECT and subject in blame.message for subject in subjects):
        return "subject"
    return None
