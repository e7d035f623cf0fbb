"""The folder that lets a study resume: its design, and a file per finished replication."""

from __future__ import annotations

from pathlib import Path

from fca_q import __version__
from fca_q.errors import InputError
from fca_q.results import opened
from fca_q.simulation.studies.design import Design, digest
from fca_q.simulation.studies.replication import Job, Outcome
from fca_q.tables import FilePath, json_bytes, read_json
from fca_q.tables.formats.files import read_text
from fca_q.writing import Writer, replace_files

MANIFEST = "study.json"
STUDY, REPLICATION = "fca-q study", "fca-q study replication"


class Records:
    """Each file is written whole or not at all, so a kill at any moment spoils none."""

    def __init__(self, folder: FilePath, design: Design, writer: Writer) -> None:
        root = Path(folder).expanduser()
        identity = {**design.identity(), "the version of fca-q": __version__}
        self.folder, self.stamp = root / "replications", digest(identity)
        if not (root / MANIFEST).exists():
            writer.write_file(root / MANIFEST, json_bytes({"design": identity}, STUDY))
        remedy = "Write to another folder."
        with opened(root / MANIFEST, read_text(root / MANIFEST), STUDY, remedy=remedy) as data:
            saved = dict(data["design"])
        changed = [k for k in saved | identity if digest(saved.get(k)) != digest(identity.get(k))]
        if changed:
            raise InputError(
                f"{folder} holds a study that differs in {', '.join(changed)}. Only the number of "
                "replications may change. Put the design back, or write to another folder."
            )

    def _path(self, job: Job) -> Path:
        return self.folder / f"{digest([self.stamp, job.condition])}-{job.replication}.json"

    def load(self, job: Job) -> Outcome | None:
        """None if the job is yet to run, or if its file is damaged, as by a power cut."""
        try:
            return read_json(self._path(job), REPLICATION).get("methods")
        except InputError:
            return None

    def save(self, job: Job, outcome: Outcome) -> None:
        record = {"condition": job.condition, "seed": job.seed, "methods": outcome}
        # The name is a hash of the design, so no file of the user's has it.
        replace_files({self._path(job): json_bytes(record, REPLICATION)})
