"""What kind of file some bytes are, whatever its name."""

from __future__ import annotations

import re

from fca_q.errors import InputError

_READ = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1[\x00-\x08\x15]",
    "Feather": rb"ARROW1\0",
    "SPSS": rb"\$FL[23]@",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "R": rb"RD[ABX][23]\r?\n[ABX]\r?\n|[BX]\n[\0\2\3]\0\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n",
    "Burmeister": rb"\s*B[ \t]*[\r\n](?:\s*+[^\r\n]+[\r\n])??\s*+\d+\s+\d+[ \t]*[\r\n]"
    rb"(?s:.*)[\r\n] *(?:[.Xx]+|[01]{2,})\s*\Z",
    "context": rb'\s*\{(?s:.*?)"format"\s*:\s*"fca-q context"',
    "JSON": rb'\s*(?:\{\s*"|\[\s*["\[{])',
}
_REFUSED = {
    "a ConExp file (XML)": rb"(?s:\s*<.{0,200})ConceptualSystem",
    "a web page (HTML)": rb"(?i:\s*<(?:!doctype html|html|table|meta|head)[\s>])",
    "XML": rb"\s*<(?:\?xml|!--|[\w:]+ [\w:]+=|[\w:]+>\s*<\w)",
    "a PDF document": rb"%PDF-",
    "a document in rich text (RTF)": rb"\{\\rtf",
    "a Python pickle, which can run code": rb"\x80[\x02-\x05]|\([dl]p\d\n|ccopy_reg\n",
    "a NumPy array file": rb"\x93NUMPY",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|(?s:RIFF.{4}WEBP|.{4}ftyphei)",
    "a SAS file": rb"\0{12}\xc2\xea\x81|HEADER RECORD\*{7}",
    "a portable SPSS file": rb"(?s:.{40})ASCII SPSS PORT FILE",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an HDF5 file": rb"\x89HDF",
    "an SQLite database": rb"SQLite format 3\0",
    "an Access database": rb"\0\x01\0\0Standard (?:Jet|ACE)",
    "a 7-Zip archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a tar archive": rb"(?s:.{257})ustar[\0 ]",
    "compressed with Zstandard": rb"\x28\xb5\x2f\xfd",
    "a Git LFS pointer, not the data": rb"version https://git-lfs",
}
_JSON_NAME = re.compile(r"\.(?:nd)?jsonl?(?:\.\w+)?$", re.IGNORECASE)
_SIGNATURES = {
    kind: re.compile(rb"(?:\xef\xbb\xbf)?(?:" + signature + rb")")
    for kind, signature in (_READ | _REFUSED).items()
}


def kind_of(data: bytes, source: str) -> str:
    """The name of a format that is read, or else "text". Any other is refused by name."""
    kind = next((kind for kind, mark in _SIGNATURES.items() if mark.match(data)), "text")
    if kind in _REFUSED:
        raise not_read(source, kind)
    if kind == "text" and _JSON_NAME.search(source) and re.match(rb"\s*[\[{/`#]", data):
        return "JSON"  # lines of numbers, or a fault that the parser can name
    return kind


def not_read(source: str, kind: str) -> InputError:
    """The error for a file of a kind that is not read."""
    remedy = "Burmeister (.cxt) or CSV" if "ConExp" in kind else "CSV or .xlsx"
    return InputError(f"{source} is {kind}. fca-q does not read that: save the table as {remedy}.")
