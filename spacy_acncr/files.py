"""Writing files and folders whole or not at all."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


def check_local(path: Path) -> Path:
    """A Path makes of "s3://bucket/x" the folder "s3:"."""
    if len(path.parts) > 1 and re.fullmatch(r"[A-Za-z][\w+.-]+:", path.parts[0]):
        address = f"{path.parts[0]}//{'/'.join(path.parts[1:])}"
        raise ValueError(f"{address} is an address. Name a local path, such as that of a mount.")
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder that replaces `path` if the block succeeds."""
    path = check_local(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".acncr-") as folder:
        scratch = Path(folder, "new", path.name)
        scratch.parent.mkdir()
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
        if path.is_dir() and scratch.is_dir():
            path.rename(Path(folder, "old"))
        scratch.replace(path)


def read_folder(folder: Path) -> dict[str, bytes]:
    """Every file under a folder, by its relative path."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """The inverse of `read_folder`."""
    for name, data in files.items():
        path = folder / name
        if not path.resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"The saved component names a file outside its folder: {name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
