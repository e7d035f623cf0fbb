"""Comparing names, and the headings that tell what a column holds."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from heapq import nlargest

from fca_q.errors import InputError
from fca_q.sentences import quoted

_SHORTLIST = 1000  # names compared letter by letter, of those that share the most pairs of letters


def _headings(stems: str, others: str) -> frozenset[str]:
    endings = ("", "s", "id", "ids", "no", "nr", "number", "name", "names", "code", "label")
    return frozenset([*(stem + end for stem in stems.split() for end in endings), *others.split()])


PERSON = _headings(
    "person student pupil user subject respondent examinee participant candidate learner case",
    "id ids uid pid sid idstud stuid anonstudentid cntstuid 学号 考号 学生 学生编号 被试 编号",
)
ITEM = _headings(
    "item question problem task exercise exer object",
    "qid aufgabe frage 题目 题号 试题 项目 题目编号",
)
ATTRIBUTE = _headings(
    "attribute attr skill concept kc knowledge knowledgecomponent knowledgepoint",
    "属性 知识点 技能",
)
SCORE = _headings(
    "score response answer", "correct iscorrect result outcome resp value 得分 分数 作答 答案"
)
STEP = _headings(
    "step category cat score", "categories scorecategory scorelevel scorestep 步骤 类别"
)
REMARK = _headings("comment remark note description", "备注 说明")
WORDING = _headings(
    "",
    "text wording stem question prompt problem task exercise statement itemtext itemwording "
    "itemstem itemcontent questiontext questionwording questionstem questioncontent problemtext "
    "frage fragetext aufgabe aufgabentext 题干 题目 试题 题面 题目内容 试题内容 题目文本",
)
NAME = ITEM | {"id", "name"}
TOTAL = _headings("total sum", "totalscore sumscore rawscore count mean average 总分 合计 总计")
_ABOUT_PEOPLE = _headings(
    "class classroom school teacher group grade booklet form cohort country district",
    "name firstname lastname surname fullname email age year boy girl race ethnicity "
    "language treatment treated condition weight score percent date time timestamp duration "
    "itsex idschool idclass idbook klasse alter "
    "姓名 班级 年级 学校 年龄 组别",
)
SEX = _headings("gender sex", "male female geschlecht sexe sexo 性别")
BACKGROUND = TOTAL | REMARK | SEX | _ABOUT_PEOPLE
DIGIT = re.compile(r"\d")
SERIAL = frozenset(["", "unnamed0", "index", "row", "no", "nr", "序号"])


def folded(name: str) -> str:
    """A name without the differences that do not make another name: case and spacing."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name).replace("\u200b", "").replace("\ufeff", "")
    return "".join(name.casefold().split())


@lru_cache(maxsize=4096)
def heading(name: str) -> str:
    """A column's name as the sets above spell it.

    >>> heading("Student_ID") in PERSON
    True
    """
    return re.sub(r"[\W_]", "", folded(name))


def words_of(name: str) -> set[str]:
    """The words in a name.

    >>> sorted(words_of("isFemale_2"))
    ['female', 'is']
    """
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    return set(re.findall(r"[^\W\d_]+", spaced.casefold()))


def numbers_of(name: str) -> tuple[str, ...]:
    """The numbers in a name, with no leading zeros."""
    return tuple(digits.lstrip("0") for digits in re.findall(r"\d+", name))


def numbered(stem: str, count: int, first: int = 1) -> tuple[str, ...]:
    """Names for things that came with none."""
    return tuple([f"{stem}{place}" for place in range(first, first + count)])


def counts_up(names: Sequence[str]) -> bool:
    """Whether the names are 1, 2, 3... or 0, 1, 2..."""
    if not names or names[0] not in ("0", "1"):
        return False
    return all(name == str(place) for place, name in enumerate(names, int(names[0])))


def nearest(name: str, names: Iterable[str]) -> list[str]:
    """Up to three of `names` that `name` may be a slip for."""
    from difflib import get_close_matches

    spelt, wanted = {folded(other)[:60]: other for other in names}, folded(name)[:60]
    pairs = {wanted[at : at + 2] for at in range(len(wanted))}

    def likeness(other: str) -> int:
        return 2 * sum(map(other.__contains__, pairs)) - abs(len(other) - len(wanted))

    rivals = nlargest(_SHORTLIST, spelt, likeness) if len(spelt) > _SHORTLIST else spelt
    return [spelt[close] for close in get_close_matches(wanted, rivals, 3, 0.5)]


def places_of(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name stands: as it is spelt, or else as the one name that folds to it."""
    exact = {name: place for place, name in enumerate(names)}
    found = [exact.get(name) for name in wanted]
    if None not in found:
        return found
    spare: dict[str, list[int]] = {}
    for place in set(range(len(names))).difference(found):
        spare.setdefault(folded(names[place]), []).append(place)
    for at, name in enumerate(wanted):
        if found[at] is None and len(spare.get(folded(name), ())) == 1:
            found[at] = spare.pop(folded(name))[0]
    return found


def require(wanted: Sequence[str], names: Sequence[str], source: str, by: str) -> list[int]:
    """The places of the columns that an option names."""
    found = places_of(wanted, names)
    if None in found:
        name = wanted[found.index(None)]
        near = nearest(name, names)
        raise InputError(
            f"There is no column {name!r} in {source}, though {by} names it. "
            + (f"The nearest: {quoted(near)}." if near else f"The columns: {quoted(names)}.")
        )
    return [place for place in found if place is not None]


def refuse_repeats(names: Sequence[str], what: str, source: str, remedy: str = "") -> None:
    """Raise if a name stands twice."""
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        if not remedy and re.fullmatch(r"\d+\.\d", repeated[0]):
            remedy = f"A spreadsheet shortens {repeated[0]}0 unless its cell is formatted as text."
        raise InputError(
            f"Duplicate {what} in {source}: {quoted(repeated)}. "
            + (remedy or "Give each its own name, or remove the copy.")
        )
