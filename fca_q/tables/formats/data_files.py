"""Parquet, Feather, SPSS, Stata and R files, which the `formats` extra reads."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from fca_q.errors import FcaQError, InputError
from fca_q.extras import require_extra
from fca_q.tables.formats.books import Book, book_of, leaves
from fca_q.tables.formats.cell_values import text_of
from fca_q.tables.formats.delimited import Grid, are_places, split_text
from fca_q.tables.values import check_shape

if TYPE_CHECKING:
    import pandas as pd

LIBRARIES = {
    "Parquet": "pyarrow",
    "Feather": "pyarrow",
    "SPSS": "pyreadstat",
    "Stata": "pyreadstat",
    "R": "rdata",
}


def open_data_file(data: bytes, source: str, kind: str, naming: Callable[[str], bool]) -> Book:
    """The tables in a file of this `kind`. `naming` knows the headings of columns of names."""
    require_extra("formats", f"Reading the {kind} file {source}", LIBRARIES[kind])
    try:
        with warnings.catch_warnings(action="ignore"):  # about classes and types of no concern
            if kind == "R":
                tables = leaves(_r_objects(data), lambda value: getattr(value, "ndim", 0) == 2)
            elif LIBRARIES[kind] == "pyarrow":
                tables = {"": _arrow(data, source, kind)}
            else:
                tables = {"": _labelled(data, source, kind, naming)}
    except FcaQError:
        raise
    except Exception as error:  # the libraries raise many kinds for a damaged file
        raise InputError(
            f"{source} cannot be opened as {kind} data ({error}). Save it again, or as CSV."
        ) from None
    return book_of(tables, _grid, source)


def _arrow(data: bytes, source: str, kind: str) -> pd.DataFrame:
    from pyarrow import BufferReader, dataset

    form = dataset.ParquetFileFormat() if kind == "Parquet" else dataset.IpcFileFormat()
    file = form.make_fragment(BufferReader(data))
    check_shape(file.count_rows(), len(file.physical_schema), source)
    return file.to_table().to_pandas(integer_object_nulls=True)


def _labelled(data: bytes, source: str, kind: str, naming: Callable[[str], bool]) -> pd.DataFrame:
    """Codes that are declared missing are blank, and labels replace codes that are no scores."""
    import pyreadstat

    read: Any = pyreadstat.read_sav if kind == "SPSS" else pyreadstat.read_dta
    about = read(io.BytesIO(data), metadataonly=True)[1]
    check_shape(about.number_rows or 0, about.number_columns, source)
    frame, about = read(io.BytesIO(data))
    for name, labels in about.variable_value_labels.items():
        missing = frame[name].isna()
        used = set(frame[name][~missing])
        # Of 1 and 2 either may be the right answer, so only their labels can tell.
        pair = {0, 1, 2, 3}.intersection(labels) == {1, 2} and used <= {1, 2}
        if pair or (naming(name) and used <= labels.keys()):
            frame[name] = frame[name].map(labels)
    return frame


def _r_objects(data: bytes) -> Any:
    import rdata

    class Converter(rdata.conversion.SimpleConverter):
        def _convert_next(self, data: Any) -> Any:
            """rdata gives a matrix of text as a vector, without its shape and names."""
            value = super()._convert_next(data)
            node = getattr(data, "object", data)
            if node.info.type is rdata.parser.RObjectType.STR and node.attributes:
                about = rdata.conversion.convert_attrs(node, self._convert_next)
                if len(about.get("dim", ())) == 2:
                    names = about.get("dimnames") or (None, None)
                    names = names.values() if isinstance(names, Mapping) else names
                    return pd.DataFrame(np.reshape(value, about["dim"], order="F"), *names)
            return value

    import pandas as pd

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "haven_labelled_spss": _less_user_missing}
    return Converter(classes).convert(rdata.parser.parse_data(data))


def _less_user_missing(values: Any, about: Mapping[str, Any]) -> Any:
    """A column that haven brought from SPSS with its codes for no answer."""
    missing = np.isin(values, about.get("na_values", ()))
    if (span := about.get("na_range")) is not None:
        missing |= (values >= span[0]) & (values <= span[1])
    return np.where(missing, None if values.dtype.kind in "OU" else np.nan, values)


def _grid(table: Any, source: str) -> Grid:
    """The cells of a frame or matrix, with whatever names its rows and columns have."""
    import pandas as pd

    check_shape(table.shape[0], table.shape[1], source)
    if hasattr(table, "to_pandas"):  # a matrix with dimnames, whose axes' own names are no headings
        table = table.to_pandas().rename_axis(index=None, columns=None)
    frame = pd.DataFrame(table)
    if frame.columns.nlevels > 1:
        raise InputError(f"The columns of {source} have several levels. Save it with one.")
    headed = not are_places(frame.columns)
    named = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    frame = frame.convert_dtypes()
    for at in np.flatnonzero(frame.dtypes == np.dtype(object)):
        frame.isetitem(at, frame.iloc[:, at].map(text_of, na_action="ignore"))
    text = frame.to_csv(header=headed, index=named, lineterminator="\r\n")
    return split_text(text.encode(errors="replace"), ",", source)[0]
