"""Replace a file whole, or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from psystem.errors import PSystemError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path of the same name to write to. What is written takes the file's place if all goes well."""
    try:
        target = path.resolve()  # a link stays a link
        if path.exists() and not (path.is_file() and os.access(target.parent, os.W_OK)):
            yield path  # a pipe, a device or a file in a closed folder can only be written in place
            return
        with TemporaryDirectory(prefix=".draft-", dir=target.parent) as folder:
            yield (draft := Path(folder, path.name))
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise PSystemError(f"cannot write {path}: {error.strerror or error}") from None


def save(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
