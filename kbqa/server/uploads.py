"""Files opened from the page. Each browser has its own, and all go when the server stops."""

import re
import secrets
import shutil
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from flask import Response, current_app, g
from werkzeug.datastructures import FileStorage

from kbqa.answering.browsing import example_questions
from kbqa.answering.opening import open_pipeline
from kbqa.api import KBQA
from kbqa.corrections.storing import Corrections
from kbqa.errors import KBQAError
from kbqa.server import cookies
from kbqa.server.live import Snapshot, live_kb
from kbqa.server.settings import MAX_UPLOAD_FILES, MAX_UPLOADS
from kbqa.sources import ReadOptions
from kbqa.store.source import KBSource

COOKIE = "file"
_UNSAFE = re.compile(r'[\x00-\x1f\ud800-\udfff<>:"|?*]')
_LONGEST_NAME = 60  # characters, which may take four bytes each


@dataclass
class Upload:
    key: str
    folder: Path
    files: list[Path]
    snapshot: Snapshot | None = None  # of the last reading that worked
    choices: dict[str, str] = field(default_factory=dict)  # the form, as it was last sent
    problem: str | None = None
    corrections: Corrections = field(default_factory=Corrections)

    @property
    def name(self) -> str:
        return ", ".join(file.name for file in self.files)

    def read(self, options: ReadOptions) -> None:
        """Nothing of the files goes into the cache or the data folder."""
        live, folder = live_kb(), self.folder / f"index-{secrets.token_hex(4)}"
        index = KBSource.of(self.files, options).build(folder)
        pipeline = open_pipeline(index, live.matcher, self.corrections, keep=False)
        qa = KBQA(pipeline, self.name, live.min_confidence)
        examples = example_questions(pipeline, qa.min_confidence)
        now = datetime.now(UTC).replace(microsecond=0)
        earlier, self.snapshot = self.snapshot, Snapshot(qa, folder.name, now, examples)
        if earlier:
            shutil.rmtree(earlier.index.folder, ignore_errors=True)


class Uploads:
    def __init__(self) -> None:
        self._open: dict[str, Upload] = {}
        self._home: tempfile.TemporaryDirectory[str] | None = None
        self._lock = threading.Lock()
        self.reading = threading.Lock()  # one at a time, since reading takes much memory

    def get(self, key: str) -> Upload | None:
        return self._open.get(key)

    def add(self, sent: Sequence[FileStorage]) -> Upload:
        names = [_file_name(file.filename or "") for file in sent]
        if not 1 <= len(sent) <= MAX_UPLOAD_FILES:
            raise KBQAError(f"Choose from 1 to {MAX_UPLOAD_FILES} files.")
        if len({name.casefold() for name in names}) < len(names):
            raise KBQAError("Two of the files have the same name. Rename one.")
        with self._lock:
            self._home = self._home or tempfile.TemporaryDirectory(
                prefix="kbqa-uploads-", ignore_cleanup_errors=True
            )
            folder = Path(tempfile.mkdtemp(dir=self._home.name))
        upload = Upload(secrets.token_urlsafe(), folder, [folder / "files" / n for n in names])
        try:
            (folder / "files").mkdir()
            for file, path in zip(sent, upload.files, strict=True):
                file.save(path)
        except OSError as error:
            shutil.rmtree(folder, ignore_errors=True)
            raise KBQAError(f"The files could not be stored: {error.strerror}.") from error
        with self._lock:
            self._open[upload.key] = upload
            oldest = list(self._open)[:-MAX_UPLOADS]
        for key in oldest:
            self.remove(key)
        return upload

    def remove(self, key: str) -> None:
        with self._lock:
            upload = self._open.pop(key, None)
        if upload:
            shutil.rmtree(upload.folder, ignore_errors=True)

    def close(self) -> None:
        self._open.clear()
        if self._home:
            self._home.cleanup()


def _file_name(sent: str) -> str:
    name = _UNSAFE.sub("_", re.split(r"[/\\]", sent)[-1])
    return name[-_LONGEST_NAME:].strip(". ") or "data"


def uploads() -> Uploads:
    return current_app.extensions["kbqa-uploads"]


def serve_own_upload() -> None:
    """For the rest of this request, the browser's own file stands in place of the server's KB."""
    g.upload = upload = uploads().get(cookies.read(COOKIE))
    g.is_upload_gone = bool(cookies.read(COOKIE)) and upload is None
    if upload and upload.snapshot:
        g.snapshot = upload.snapshot


def drop_stale_cookie(response: Response) -> Response:
    """Once a page has said that the file is gone."""
    if g.get("is_upload_gone") and (response.status_code, response.mimetype) == (200, "text/html"):
        cookies.remove(response, COOKIE)
    return response


def close_upload(response: Response) -> None:
    if key := cookies.read(COOKIE):
        uploads().remove(key)
        cookies.remove(response, COOKIE)
