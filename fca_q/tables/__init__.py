"""Named Q-matrices, responses and contexts; reading and writing them."""

from fca_q.tables.banks import read_answers, read_bank, read_steps
from fca_q.tables.contexts import context_bytes, context_format, read_context, read_context_file
from fca_q.tables.formats.files import read_text
from fca_q.tables.groups import Groups, read_groups
from fca_q.tables.guessing.headers import read_cells
from fca_q.tables.options import MAX_SCORE, FilePath, Reading, Source, Text
from fca_q.tables.q_matrices import read_q
from fca_q.tables.responses import read_responses, read_scores
from fca_q.tables.samples import Design, Factor, PerPerson, Sample
from fca_q.tables.steps import Steps
from fca_q.tables.values import MISSING, Bank, Context, Log, QMatrix, Responses, names_in
from fca_q.tables.writing import csv_bytes, json_bytes, json_text, read_json

__all__ = [
    "MAX_SCORE",
    "MISSING",
    "Bank",
    "Context",
    "Design",
    "Factor",
    "FilePath",
    "Groups",
    "Log",
    "PerPerson",
    "QMatrix",
    "Reading",
    "Responses",
    "Sample",
    "Source",
    "Steps",
    "Text",
    "context_bytes",
    "context_format",
    "csv_bytes",
    "json_bytes",
    "json_text",
    "names_in",
    "read_answers",
    "read_bank",
    "read_cells",
    "read_context",
    "read_context_file",
    "read_groups",
    "read_json",
    "read_q",
    "read_responses",
    "read_scores",
    "read_steps",
    "read_text",
]
