import networkx as nx
import numpy as np
import pandas as pd
import pytest

from fca_q.errors import InputError
from fca_q.structure import Hierarchy, read_hierarchy

NAMES = ("add", "carry", "long division", "round")
EDGES = [("add", "carry"), ("carry", "long division")]
CHAIN = Hierarchy.from_edges(NAMES, EDGES)


@pytest.mark.parametrize(
    "source",
    [
        CHAIN.over(reversed(NAMES)),
        "add -> carry -> long division",
        "add->carry, carry → long division;",
        "# from the syllabus\nadd --> carry\n\ncarry => 'long division'\nround",
        ["add -> carry", "carry -> long division"],
        EDGES,
        iter(EDGES),
        np.array(EDGES),
        pd.DataFrame(EDGES),
        pd.DataFrame(EDGES, columns=["from", "to"], index=[3, 7]),
        pd.DataFrame(EDGES, columns=["before", "after"]).iloc[:, ::-1],
        nx.to_pandas_edgelist(nx.DiGraph(EDGES)),
        nx.DiGraph(EDGES),
        CHAIN.adjacency(),
        CHAIN.adjacency().iloc[::-1].astype(bool),
        CHAIN.adjacency().reset_index(),
        CHAIN.adjacency().reset_index(drop=True),
        CHAIN.reachability().astype(float),
        CHAIN.adjacency().to_numpy(),
    ],
)
def test_every_form_in_memory(source):
    assert read_hierarchy(source, NAMES) == CHAIN


@pytest.mark.parametrize(
    "text",
    [
        "add -> carry -> long division\n",
        '\ufeff"add -> carry",,\r\n"carry -> long division",,\r\n',
        "add,carry\ncarry,long division\n",
        "ADD -> Carry -> long\u00a0division",
        "From;To\nAdd;Carry\nCarry;Long  division\n",
        "note,carry,skill,add,long division\nok,1.0,add,0,0\n,0,carry,0,1\n,0,long division,0,0\n",
        "Skills of year 4,\nbefore,after\nadd,carry\n,\ncarry,long division\n",
        "attribute,prerequisite,note\nadd,,\ncarry,add,sure\nlong division,carry,\n",
        CHAIN.adjacency().to_csv(),
        CHAIN.adjacency().to_csv(index=False),
        CHAIN.adjacency().to_csv(index=False, header=False),
        "0,1,0,0\n0,0,1,0\n0,0,0,0\n0,0,0,0\n",
        ",add,carry,long division\nadd,,x,\ncarry,,,X\nlong division,,,\n",
        '"add","carry","long division"\n"add",0,1,0\n"carry",0,0,1\n"long division",0,0,0\n',
    ],
)
def test_every_form_of_file(tmp_path, text):
    path = tmp_path / "hierarchy.csv"
    path.write_bytes(text.encode())
    assert read_hierarchy(path, NAMES) == read_hierarchy(str(path), NAMES) == CHAIN


def test_names_that_differ_only_in_case_stay_apart():
    assert read_hierarchy("Ab -> ab", ["ab", "Ab"]).edges == [("Ab", "ab")]
    with pytest.raises(InputError, match="'AB'"):
        read_hierarchy("AB -> ab", ["ab", "Ab"])


def test_names_may_hold_commas_or_be_numbers():
    h = read_hierarchy("add, subtract -> b; b -> c", ["add, subtract", "b", "c"])
    assert h.edges == [("add, subtract", "b"), ("b", "c")]
    assert read_hierarchy([(1, 2), (2, 3)], "123").edges == [("1", "2"), ("2", "3")]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("add -> cary", "'cary'.*Did you mean 'carry'"),
        (pd.DataFrame({"before": ["add"], "after": [None]}), "No row"),
        ("add -> zzz", "The attributes are add, carry"),
        ("add, round -> carry", "'add' has no arrow"),
        ("add -> carry ->", "arrow lacks an attribute"),
        ("add -> carry -> add", "cycle"),
        ("absent.csv", "no file and has no arrow"),
        ([("first", "second"), *EDGES], "'before' and 'after'"),
        ([("ad", "cary"), *EDGES], "'ad' and 'cary'"),
        ([("cary", ""), *EDGES], "Did you mean 'carry'"),
        (nx.Graph(EDGES), "DiGraph"),
        (nx.DiGraph([("add", "rond")]), "Did you mean 'round'"),
        (np.zeros((3, 3), int), "exactly 4 rows"),
        (CHAIN.adjacency() * 2, "row 'add' and column 'carry' hold '2'"),
        (CHAIN.adjacency().iloc[:2], "both sides"),
        (Hierarchy.independent(["add", "rund"]), "Did you mean 'round'"),
        (3, "Cannot read"),
    ],
)
def test_bad_input_names_the_cause(source, message):
    with pytest.raises(InputError, match=message):
        read_hierarchy(source, NAMES)


@pytest.mark.parametrize(
    ("text", "message"), [("\n", "empty"), ("from,to", "empty"), ("add -> cary", "'carry'")]
)
def test_errors_name_the_file(tmp_path, text, message):
    path = tmp_path / "h.txt"
    path.write_text(text)
    with pytest.raises(InputError, match=rf"h\.txt.*{message}"):
        read_hierarchy(path, NAMES)


@pytest.mark.parametrize("source", ["1 -> 2", [(1, 2), (2, 3)], [("from", "to"), (0, 1)]])
def test_numbers_of_columns_are_not_taken_for_names(source):
    with pytest.raises(InputError, match="from 0 or from 1"):
        read_hierarchy(source, ["A1", "A2", "A3"])
