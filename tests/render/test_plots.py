import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest

from fca_q import InputError
from fca_q.render.fonts import undrawable
from fca_q.render.plots import plotting


def bars(*names):
    with plotting() as plot:
        plot.subplots().bar(names, range(len(names)))
    return plot


def test_names_stay_text_and_the_users_style_is_kept():
    before = matplotlib.rcParams["text.parse_math"]
    names = [r"$\nosuch$", '<b>"A" & B</b>', "分数"]
    texts = set(ElementTree.fromstring(bars(*names, "a\x01b").pipe("svg")).itertext())
    assert texts >= {*names, "a b"}
    assert matplotlib.rcParams["text.parse_math"] == before


@pytest.mark.parametrize(
    ("name", "start"), [("p.svg", b"<?xml"), ("p.PNG", b"\x89PNG"), ("p.pdf", b"%PDF")]
)
def test_the_extension_picks_the_format(tmp_path, name, start):
    assert bars("a").write(tmp_path / name).read_bytes().startswith(start)


def test_another_extension_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.svg"):
        bars("a").write(tmp_path / "p.doc")
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("error")
def test_chinese_is_drawn_or_refused_but_never_boxes():
    if undrawable("分数加法"):
        with pytest.raises(InputError, match="No installed font"):
            bars("分数").pipe("png")
    else:
        assert bars("分数").pipe("png") != bars("加法").pipe("png")


def test_pyplot_is_never_imported():
    code = "import sys, fca_q.sufficiency.plots; sys.exit('matplotlib.pyplot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
