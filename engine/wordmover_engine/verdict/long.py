"""The verdict on long texts, from what is left once their equal passages are matched."""

from wordmover_engine.dedup.rule import MatchMode
from wordmover_engine.text.splitting import size_of
from wordmover_engine.verdict.document import Document, Passage
from wordmover_engine.verdict.edits import around_the_difference, within_an_equal_body, without_asides
from wordmover_engine.verdict.overlay import Edit, Overlay
from wordmover_engine.verdict.remainder import Recurrence, Remainder
from wordmover_engine.verdict.short import ShortJudge
from wordmover_engine.verdict.verdict import DUPLICATE, UNREAD, Verdict

# Sizes in words. With a body in common two texts may be versions of an article, and with a long one surely are.
_BODY, _LONG_BODY = 40, 150
_LEAST_EXCERPT, _LEAST_OVER_FOOTERS, _LONGEST_READ = 8, 8, 80
# Shares: of the shorter text that one story has in common, of the longer that a mere version keeps, and of a
# version's phrases that may be its own.
_STORY_SHARE, _VERSION_SHARE, _MOST_LOST = 0.6, 0.75, 0.17
_ALIKE = 0.8
# Passages that this many texts have are a template, and the rest is what each text says.
_TEMPLATE_HOLDERS = 6
_MOST_EDITS = 24


class LongPair:
    def __init__(
        self, a: Document, b: Document, short: ShortJudge, recurrence: Recurrence, match: MatchMode, read: bool
    ) -> None:
        self._short, self._lexicon, self._story, self._read = short, short.scales.lexicon, match == "story", read
        overlay = Overlay(a, b)
        self._edits, self._recurrence = overlay.edits, recurrence
        # What both only quote is no evidence.
        alike = [edit[:2] for edit in overlay.edits if edit.similarity >= _ALIKE]
        self._equal = [(x, y) for x, y in overlay.shared if not (x.quoted and y.quoted)]
        common = self._equal + [(x, y) for x, y in alike if not (x.quoted and y.quoted)]
        self._common = sum(min(x.size, y.size) for x, y in common)
        self._quotes = any(x.quoted != y.quoted for x, y in common)
        bodies = ["".join([pair[at].key for pair in common if pair[at] not in (a, b)[at].headline]) for at in (0, 1)]
        self._a = Remainder(a, b, overlay.own[0], overlay.added[0], bodies[1])
        self._b = Remainder(b, a, overlay.own[1], overlay.added[1], bodies[0])
        self._sides = self._a, self._b
        self._templated = False
        # Whether a text says more within a passage, and so lacks one of the other's.
        self._narrowed = False

    def verdict(self) -> Verdict:
        a, b = self._sides
        if self._common >= _LEAST_OVER_FOOTERS:
            a.find_boilerplate(self._recurrence)
            b.find_boilerplate(self._recurrence)
        if a.own and b.own and (self._common < _BODY or not self._equal or self._both_ask()):
            return self._as_short_texts()
        if a.own and b.own and self._common < _STORY_SHARE * min(a.text.size, b.text.size):
            return self._apart()
        holders = self._recurrence.holders([x.key for x, _ in self._equal])
        widespread = [x.size for (x, _), count in zip(self._equal, holders, strict=True) if count >= _TEMPLATE_HOLDERS]
        self._templated = 2 * sum(widespread) > self._common
        for side in self._sides:
            side.sort_added(self._lexicon)
        for number, edit in enumerate(self._edits):
            if self._surely_one_article and (number >= _MOST_EDITS or (a.says and b.says)):
                a.says.append(edit.a.text)
                b.says.append(edit.b.text)
            elif decisive := self._weigh(edit) if number < _MOST_EDITS else self._apart():
                return decisive
        return self._concluded()

    @property
    def _surely_one_article(self) -> bool:
        return self._common >= _LONG_BODY and not self._templated

    def _both_ask(self) -> bool:
        """Two questions on one text, or behind one prompt."""
        return all(len(side.own) <= 3 and any(p.wording.asks for p in side.own) for side in self._sides) and (
            self._common < _LONG_BODY or all(any(p.text.endswith(("?", "？")) for p in s.own) for s in self._sides)
        )

    def _as_short_texts(self) -> Verdict:
        """What is shared vouches for nothing here."""
        if {passage.exact for passage in self._a.own} & {passage.exact for passage in self._b.own}:
            return self._apart()  # A short line stands in another place, as an answer under another question.
        first, second = (" ".join(passage.text for passage in side.own) for side in self._sides)
        if abs(len(first) - len(second)) < 8 * _LONGEST_READ and (self._common or len(first) < 8 * _LONGEST_READ):
            pair = around_the_difference(first, second)
            if max(size_of(pair.a.text), size_of(pair.b.text)) <= _LONGEST_READ:
                return self._short.verdict(pair, self._read)
        return self._apart()

    def _apart(self) -> Verdict:
        if not self._common:
            return Verdict("unrelated", "different", 0.0, "unrelated", [], [])
        return Verdict("wording", "different", 0.0, "different passages", _texts(self._a.own), _texts(self._b.own))

    def _is_lenient(self, edit: Edit, in_headline: bool) -> bool:
        """Whether the equal body speaks for the edit, or the edit may be the very thing that each text is about."""
        if not self._surely_one_article and min(self._a.lost, self._b.lost) > _MOST_LOST:
            return False
        if in_headline:
            return all(side.is_about_the_body(side.text.headline, self._lexicon) for side in self._sides)
        last = edit.a is self._a.text.passages[-1] or edit.b is self._b.text.passages[-1]
        # The last passage is where an input stands after a prompt.
        return not (self._templated or last) or (self._story and self._surely_one_article)

    def _weigh(self, edit: Edit) -> Verdict | None:
        """Notes what the edit adds to each side. Returns a verdict if it settles the whole pair."""
        in_headline = edit.a in self._a.text.headline and edit.b in self._b.text.headline
        whole = around_the_difference(edit.a.text, edit.b.text)
        if lenient := self._is_lenient(edit, in_headline):
            pair = around_the_difference(*without_asides(edit.a.text, edit.b.text))
            verdict = within_an_equal_body(pair, self._short.scales, in_headline, self._read)
        else:
            verdict = self._short.verdict(whole, self._read)
        if verdict.relation in (None, "different"):
            # For a story, a few changed lines do not outweigh an equal body.
            waits = verdict.kind == UNREAD and self._short.reads
            if waits or not (self._story and lenient and self._surely_one_article) or in_headline:
                return verdict
        self._narrowed |= verdict.relation != "same" and not lenient
        for name, side, written, new, their_new in zip(
            "ab", self._sides, whole.written, whole.new, whole.new[::-1], strict=True
        ):
            if verdict.relation != "same" and verdict.fuller in (None, name):
                side.says += written or ["(none)"]
            elif lenient and not their_new and any(word.plain.strip() not in side.body for word in new):
                side.slight += written
            else:
                side.reworded += written
        return None

    def _concluded(self) -> Verdict:
        a, b = self._sides
        confidence = min(self._common / max(a.text.size, b.text.size, 1), 1.0)
        more = (a.says, b.says) if a.says or b.says else (a.slight, b.slight)
        if bool(more[0]) != bool(more[1]):
            fuller, lesser = (a, b) if more[0] else (b, a)
            if fuller.says and self._common < _LEAST_EXCERPT:
                return self._apart()
            longer = fuller.says and lesser.text.size < _VERSION_SHARE * fuller.text.size
            excerpt = longer or self._quotes or self._narrowed or lesser.lost > _MOST_LOST
            kind = DUPLICATE if self._story or not excerpt else "covered"
            return Verdict(kind, "covered", confidence, "one says more", a.words, b.words, "a" if more[0] else "b")
        if not a.says and max(a.lost, b.lost) <= _MOST_LOST:
            if not self._common and a.text.joined != b.text.joined:
                return self._as_short_texts() if a.own or b.own else self._apart()
            return Verdict(
                DUPLICATE, "same", confidence, "" if a.words or b.words else "same passages", a.words, b.words
            )
        if self._surely_one_article or any(side.is_about_the_body(side.own, self._lexicon) for side in self._sides):
            kind = DUPLICATE if self._story else "overlap"
            return Verdict(kind, "overlap", confidence, "each has its own text", a.words, b.words)
        return self._apart()


def _texts(passages: list[Passage]) -> list[str]:
    return [passage.text for passage in passages]
