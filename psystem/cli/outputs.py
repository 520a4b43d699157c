"""Checks, made before any work is done, on the files that commands write."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from psystem.errors import PSystemError
from psystem.model.model import Model
from psystem.text.wording import listing

PICTURES = (".png", ".svg", ".pdf")


def check_output(path: Path | None, kinds: Sequence[str] = (), inputs: Iterable[object] = ()) -> None:
    """Refuse a file that cannot be written, that the command reads, or that ends in none of `kinds`."""
    if path is None:
        return
    if path.exists() and any(os.path.exists(str(other)) and path.samefile(str(other)) for other in inputs):
        raise PSystemError(f"{path} is an input of this command", hint="Write to another file.")
    if cause := _obstacle(path, kinds):
        raise PSystemError(f"cannot write {path}: {cause}")


def _obstacle(path: Path, kinds: Sequence[str]) -> str | None:
    if kinds and path.suffix.lower() not in kinds:
        return f"its name must end in {listing(kinds, 'or')}"
    if path.is_dir():
        return "it is a folder"
    if not path.parent.is_dir():
        return f"there is no folder {path.parent}"
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        return "it is read-only" if path.exists() else "its folder is read-only"
    return None


def check_folder(path: Path | None) -> None:
    """Refuse a folder that is not there and cannot be made."""
    if path is not None:
        nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
        if not nearest.is_dir():
            raise PSystemError(f"cannot write in {path}: {nearest} is not a folder")


def holds_something(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def would_replace(path: Path) -> PSystemError:
    return PSystemError(f"{path} exists, and holds something else", hint="Give --force to replace it.")


def refuse_to_replace(path: Path | None, force: bool, signature: bytes | None = None) -> None:
    """Without `force`, only a file with the command's own `signature` near its start is replaced."""
    if path is None or force or not holds_something(path):
        return
    with path.open("rb") as file:
        if signature is None or signature not in file.read(1000):
            raise would_replace(path)


def check_plot(path: Path | None, force: bool, signature: str, inputs: Iterable[object] = ()) -> None:
    """Without `force`, a plot replaces only a picture that has the command's own `signature`."""
    check_output(path, PICTURES, inputs)
    if path and not force and holds_something(path) and signature.encode() not in path.read_bytes():
        raise would_replace(path)


def files_of(model: Model) -> list[str]:
    return [source.path for source in model.sources]
