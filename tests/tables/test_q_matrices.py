import numpy as np
import pandas as pd
import pytest

from fca_q.errors import InputError
from fca_q.tables import Reading, read_bank, read_context, read_q

CLEAN = "item,add,carry\nI1,1,0\nI2,1,1\nI3,0,1\n"
ENTRIES = [[1, 0], [1, 1], [0, 1]]
FORMS = {
    "clean": CLEAN,
    "R": '"","add","carry"\n"I1",1,0\n"I2",1,1\n"I3",0,1\n',
    "R with row numbers": '"","item","add","carry"\n"1","I1",1,0\n"2","I2",1,1\n"3","I3",0,1\n',
    "write.table": '"add" "carry"\n"I1" 1 0\n"I2" 1 1\n"I3" 0 1\n',
    "decimal commas": "item;add;carry\nI1;1,0;0,00\nI2;1,0;1,00\nI3;0,0;1,00\n",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "Chinese commas": CLEAN.replace(",", "\uff0c"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Fractions test\n\n" + CLEAN,
    "title with commas": "Fractions, grade 5, spring\n" + CLEAN,
    "padded title": "Fractions,,\nVersion,1,\n,,\n" + CLEAN,
    "footer": CLEAN + "\nSource: the panel\n",
    "empty rows and columns": ",,,,\n,item,add,,carry\n,I1,1,,0\n\n,I2,1,,1\n,I3,0,,1\n,,,,\n",
    "spaces": CLEAN.replace(",", " ,\u00a0"),
    "crosses": "item,add,carry\nI1,x,\nI2,X,x\nI3,,x\n",
    "ones": "item,add,carry\nI1,1\nI2,1,1\nI3,,1\n",
    "ticks": "item,add,carry\nI1,✓,\nI2,✓,✓\nI3,,✓\n",
    "logical": "item,add,carry\nI1,TRUE,FALSE\nI2,TRUE,TRUE\nI3,FALSE,TRUE\n",
    "sideways": "skill,I1,I2,I3\nadd,1,1,0\ncarry,0,1,1\n",
    "pairs": "item_id,skill\nI1,add\nI2,add\nI2,carry\nI3,carry\n",
    "skill first": "skill,item\nadd,I1\nadd,I2\ncarry,I2\ncarry,I3\n",
    "totals": "item,add,carry,Total\nI1,1,0,1\nI2,1,1,2\nI3,0,1,1\nTotal,2,2,4\n",
    "fenced": f"```\n{CLEAN}```\n",
    "flagged pairs": "item,skill,on\nI1,add,1\nI1,carry,0\nI2,add,1\nI2,carry,1\nI3,carry,1\n",
    "lists": 'item,skills\nI1,add\nI2,"add, carry"\nI3,Carry\n',
    "unquoted lists": "item,skills\nI1,add\nI2,add,carry\nI3,carry\n",
    "Python lists": "item,skills\nI1,['add']\nI2,\"['add', 'carry']\"\nI3,['carry']\n",
    "skill columns": "item,skill 1,skill 2\nI1,add,\nI2,add,carry\nI3,carry,\n",
    "wording": "item,stem,add,carry\nI1,What is 2+2?,1,0\nI2,And 8+7?,1,1\nI3,Explain,0,1\n",
    "remarks": "item,add,carry,Remarks\nI1,1,0,checked\nI2,1,1,\nI3,0,1,\n",
    "untagged row": CLEAN + "I4,,\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(save, form):
    q = read_q(save(FORMS[form]))
    assert (q.items, q.attributes) == (("I1", "I2", "I3"), ("add", "carry"))
    assert q.entries.tolist() == ENTRIES


@pytest.mark.parametrize(
    ("text", "items", "attributes"),
    [
        ("1 0\n1 1\n0 1\n", "Item1 Item2 Item3", "A1 A2"),
        ("add,carry\n1,0\n1,1\n0,1\n", "Item1 Item2 Item3", "add carry"),
        ("x,y\n1,0\n1,1\n0,1\n", "Item1 Item2 Item3", "x y"),
        ("1,2\n1,0\n1,1\n0,1\n", "Item1 Item2 Item3", "1 2"),
        (",0,1\n0,1,0\n1,1,1\n2,0,1\n", "0 1 2", "0 1"),
        ("a,1,0\nb,1,1\nc,0,1\n", "a b c", "A1 A2"),
        ("item,1,2\n1.1,1,0\n1.10,1,1\n007,0,1\n", "1.1 1.10 007", "1 2"),
        ('item_id,knowledge_code\n1,[4]\n2,"[4, 10]"\n3,[10]\n', "1 2 3", "4 10"),
        ("item,skills\n1,[4]\n2,[4, 10]\n3,[10]\n", "1 2 3", "4 10"),
        ("item,skill\n1,0\n2,0\n2,1\n3,1\n", "1 2 3", "0 1"),
    ],
)
def test_numbers_as_names_and_no_names(save, text, items, attributes):
    q = read_q(save(text))
    assert (list(q.items), list(q.attributes)) == (items.split(), attributes.split())
    assert q.entries.tolist() == ENTRIES


def test_tables_in_memory():
    frame = pd.DataFrame(ENTRIES, index=["a", "b", "c"], columns=["add", "carry"])
    lists = pd.DataFrame({"item": ["a", "b", "c"], "skills": [[1], [1, 2], [2]]})
    for source in (frame, frame.astype(bool), frame.astype(str), frame.reset_index(), lists):
        assert read_q(source).items == ("a", "b", "c")
        assert read_q(source).entries.tolist() == ENTRIES
    for source in (ENTRIES, np.array(ENTRIES, float), pd.DataFrame(ENTRIES)):
        assert read_q(source).entries.tolist() == ENTRIES
        assert not read_q(source).named
    turned = read_q(frame.T, Reading(q_layout="attributes-in-rows"))
    assert turned.to_frame().to_dict() == frame.to_dict()


def test_one_attribute_and_zero_rows_and_columns(save):
    assert read_q(save("item,skill\na,1\nb,0\n")).entries.tolist() == [[1], [0]]
    assert read_q(save("item,mean,sum\na,1,0\n")).attributes == ("mean", "sum")
    assert read_q(save(",add\na,1\n")).attributes == ("add",)
    assert read_q(save("item,a,b\ni,x,\nj,,\n")).entries.tolist() == [[1, 0], [0, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        ("item,a,b\n", "no items"),
        (CLEAN + "I1,0,0\n", "Duplicate item names.*'I1'"),
        (CLEAN.replace("carry", "add"), "Duplicate attribute names.*'add'"),
        (CLEAN + "I4,2,0\n", "row 5, column 'add': '2'.*--q-ignore add"),
        ("a,b\n1,0\n2,1\n1,1\n", "row 3, column 'a': '2'"),
        (CLEAN + "I4,1\n", "row 5, column 'carry' has no entry"),
        (CLEAN + ",1,1\n", "row 5.*no name"),
        (CLEAN + '"I4,1,0\n', "row 5: a quote"),
        ("item,a,b\nI1,✓,\u00d7\n", "both"),
        ("I1,add\nI2,add\nI2,carry\n", "item,attribute"),
        ("item a b\nI1 x x\nI2 x\nI3 x x\n", "row 3: 2 cells"),
    ],
)
def test_bad_input_names_the_cause(save, text, message):
    with pytest.raises(InputError, match=message):
        read_q(save(text))


def listed(cells, head="skills"):
    return [["item", head], *([f"I{at}", cell] for at, cell in enumerate(cells.split("|"), 1))]


@pytest.mark.parametrize(
    ("head", "cells", "attributes"),
    [
        ("skills", "add|add + carry|carry", "add carry"),
        ("skills", "add|add/carry|carry", "add carry"),
        ("KC (Default)", "add|add_carry|carry", "add carry"),
        ("Learning objectives", "add|add and carry|carry", "add carry"),
        ("skills", "find_lcd|find_lcd+add_up|add_up", "find_lcd add_up"),
        ("skill_id", "8|8_12|12", "8 12"),
        ("Tags", "10|10;11|11", "10 11"),
        ("cpt_seq:token_seq", "0|0,1|1", "0 1"),
        ("skills", "10|11|01", "A1 A2"),
        ("pattern", "1 0|1 1|0 1", "A1 A2"),
        ("q-vector", "(1,0)|(1,1)|(0,1)", "A1 A2"),
        ("knowledge_code", "[1. 0.]|[1. 1.]|[0. 1.]", "A1 A2"),
    ],
)
def test_several_skills_in_a_cell(head, cells, attributes):
    q = read_q(listed(cells, head))
    assert (q.attributes, q.entries.tolist()) == (tuple(attributes.split()), ENTRIES)


@pytest.mark.parametrize(
    "cells", ["add|add_fractions|find_common_denominator", "1_1|1_2|2_1", "C|C++|x + y", "10|11"]
)
def test_names_with_signs_in_them_stay_whole(cells):
    assert read_q(listed(cells)).attributes == tuple(cells.split("|"))


def test_a_flag_picks_the_other_reading():
    assert read_q(listed("8|8_12"), Reading(q_layout="pairs")).attributes == ("8", "8_12")
    assert read_q(listed("101|110"), Reading(q_layout="lists")).attributes == ("101", "110")
    assert read_q(listed("2|2,3", "Bereich"), Reading(q_layout="lists")).attributes == ("2", "3")


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("item,Marks,a,b\nI1,1,1,0\nI2,1,1,1\nI3,1,0,1\n", None),
        ("item,a,b,Max points\nI1,1,0,2\nI2,1,1,0.5\nI3,0,1,1\n", None),
        ("item,a,spare,b\nI1,1,,0\nI2,1,,1\nI3,0,,1\n", None),
        ("item,topic,source,a,b\nI1,sums,book,1,0\nI2,sums,exam,1,1\nI3,other,book,0,1\n", None),
        ("item,key,part,tags\nI1,c,1,a\nI2,d,2,a;b\nI3,c,3,b\n", None),
        ("item,key,part,tags\nI1,c,1,a\nI2,d,2,a;b\nI3,c,3,b\n", "lists"),
        ("item,made,needs\nI1,2020-01-05,a\nI2,2020-01-06,a;b\nI3,2020-01-07,b\n", "lists"),
        ("item,main,other\nI1,a,\nI2,a,b\nI3,b,\n", "lists"),
        ("item,tag 1,tag 2,level\nI1,a,,3\nI2,a,b,4\nI3,b,,2\n", None),
        ("tags,item\na,I1\na;b,I2\nb,I3\n", None),
        ("item,skill\nI1,a\nI2,a.\nI2,b\nI3,b\n", None),
        ("Objective,1,2,3\na,1,1,\nb,,1,1\n", None),
        (",Q1,Q2,Q3\na,1,1,0\nb,0,1,1\n", None),
    ],
)
def test_only_attributes_are_read_as_attributes(save, text, layout):
    q = read_q(save(text), Reading(q_layout=layout))
    assert (q.attributes, q.entries.tolist()) == (("a", "b"), ENTRIES)


@pytest.mark.parametrize(
    ("text", "layout", "message"),
    [
        ("item,skills\nI1,100\nI2,10\nI3,1\n", None, "q-vectors.*--q-layout lists"),
        ("item,Bereich\nI1,2\nI2,3\n", None, "--q-layout lists"),
        ("item,area,volume\nI1,2,0\nI2,1,1\n", None, "'2' is not 0 or 1"),
        ("item,topic,tags\nI1,sums,a\nI2,other,b\n", None, "could each.*--q-ignore tags"),
        ("item,key,needs\nI1,c,add\nI2,d,carry\n", "lists", "could each"),
        ("Item 1,Item 2\n1,0\n1,1\n0,1\n", None, "items-in-rows.*attributes-in-rows"),
        ("skill,I1,I2\nadd,1,0\npoints,1,1\n", None, "'points'"),
        (CLEAN + ",2,2\n", None, "sums"),
    ],
)
def test_a_doubtful_reading_is_refused(save, text, layout, message):
    with pytest.raises(InputError, match=message):
        read_q(save(text), Reading(q_layout=layout))


@pytest.mark.parametrize("text", ["3\n4\n000\n100\n110\n111\n", "name\nfrog\nreed\n"])
def test_a_context_needs_attributes(save, text):
    with pytest.raises(InputError, match="no attributes"):
        read_context(save(text))


def test_a_transposition_never_drops_answered_items():
    q = [["skill", 1, 2], [1, 1, 0], [2, 1, 1], [3, 0, 1]]
    responses = [["id", 1, 2, 3], ["ann", 1, 0, 1], ["bo", 0, 1, 1]]
    with pytest.raises(InputError, match=r"items-in-rows.*attributes-in-rows"):
        read_bank(q, responses)
    assert read_bank(q, responses, Reading(q_layout="items-in-rows")).q.entries.tolist() == ENTRIES
