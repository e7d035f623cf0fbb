"""The headings that tell what a column holds."""

from __future__ import annotations

import re
from functools import lru_cache

from fca_q.tables.names import folded


def _headings(stems: str, others: str) -> frozenset[str]:
    endings = ("", "s", "id", "ids", "no", "nr", "number", "name", "names", "code", "label")
    return frozenset([*(stem + end for stem in stems.split() for end in endings), *others.split()])


@lru_cache(maxsize=4096)
def heading(name: str) -> str:
    """A column's name as the sets above spell it.

    >>> heading("Student_ID") in PERSON
    True
    """
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", folded(name))


def words_of(name: str) -> set[str]:
    """The words in a name.

    >>> sorted(words_of("isFemale_2"))
    ['female', 'is']
    """
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    return set(re.findall(r"[^\W\d_]+", spaced.casefold()))


PERSON = _headings(
    "person stu student pupil user subject respondent examinee participant candidate learner case",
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
# Other words for attributes, which may also stand in a longer heading, or for something else.
TOPIC = ATTRIBUTE | _headings(
    "tag topic objective lo standard outcome area domain strand cpt vector qvector",
    "competency competencies kompetenz kompetenzen 考点",
)
# What a Q-matrix may say of an item in a number, which can be 1 for every item.
POINTS = _headings(
    "point mark weight total sum difficulty",
    "pts max maximum maxscore maxpoints maxmarks pointspossible possiblepoints totalpoints "
    "totalmarks itemweight pointvalue score punkte 分值 满分",
)
SCORE = _headings(
    "score response answer", "correct iscorrect result outcome resp value label 得分 分数 作答 答案"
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
NO_WORDING = (REMARK - {"description", "descriptions"}) | TOPIC | SCORE
NO_WORDING |= _headings(
    "", "key solution rationale explanation feedback hint source author reviewer 解析 来源"
)
CORNERS = ITEM | PERSON | ATTRIBUTE
NAME = ITEM | {"id", "name"}
TOTAL = _headings("total sum", "totalscore sumscore rawscore count mean average 总分 合计 总计")
_ABOUT_PEOPLE = _headings(
    "class classroom school teacher group grade booklet form cohort country district",
    "name firstname lastname surname fullname email age year boy girl race ethnicity "
    "language treatment treat treated condition weight score percent date time timestamp duration "
    "ell esl eal iep sen sped frl frpl fsm lunch disability gifted native immigrant urban rural "
    "itsex idschool idclass idbook klasse alter "
    "姓名 班级 年级 学校 年龄 组别",
)
SEX = _headings("gender sex", "male female geschlecht sexe sexo 性别")
BACKGROUND = TOTAL | REMARK | SEX | _ABOUT_PEOPLE
COUNTS = _headings("count freq", "n frequency frequencies anzahl häufigkeit effectif 频数 人数")
KEY = _headings("key answer solution", "answerkey correctanswer correctanswers lösung clave 答案")
KEY |= _headings("scoringkey", "correct corrigé gabarito schlüssel lösungen 标准答案 正确答案 正解")
SUMMARY = re.compile(  # the label of a row of statistics or of full marks
    "(class|item|overall|group)?(max(imum|imal)?|min(imum)?|mean|average|avg|median|sum|total|sd|"
    "st(an)?d(ard)?(dev(iation)?)?|stdev|difficulty|facility|pvalue|outof|(full|perfect)(?=.)|"
    "possible|available|points|marks|percent(age)?|proportion)(points?|pts|marks?|scores?|possible|"
    "available|correct|value|max|s|e?punkte|e?punktzahl)*|punkte|mittelwert|durchschnitt|summe|moyenne|"
    "barème|promedio|media|máximo|满分值?|分值|平均[分值]?|均值|最[高低]分|得分率|正确率|[合总]计|总分"
)
SERIAL = frozenset(["", "unnamed0", "index", "row", "no", "nr", "序号"])
