"""The folder in which a component is saved: `meta.json` and the files that it lists."""

import hashlib
import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .files import check_local, write_folder

PRETRAINED = Path(__file__).parent / "pretrained"
FORMAT_VERSION = 5
"""Every earlier version is read too."""
_META = "meta.json"


def bundled_weights() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in PRETRAINED.glob(f"*/{_META}")}


def find_weights(name: str, component: str) -> Path:
    """The folder of a bundled model, an exported one, a saved component or a saved pipeline."""
    bundled = bundled_weights()
    folder = bundled.get(name, Path(name))
    if (folder / "config.cfg").exists():
        saved = sorted(path.parent for path in folder.glob(f"*/{_META}"))
        ours = [path for path in saved if holds(path, component)]
        if len(ours) != 1:
            raise ValueError(
                f"The pipeline {name} has {len(ours)} saved {component} components. "
                "Name the folder of one."
            )
        return ours[0]
    if not folder.is_dir():
        raise FileNotFoundError(
            f"No weights named {name!r}: it is neither a folder nor one of {sorted(bundled)}."
        )
    return folder


def holds(folder: Path, component: str) -> bool:
    return (folder / _META).is_file() and read_meta(folder).get("component") == component


def language_of(meta: Mapping[str, Any], pipeline: str = "en") -> str:
    """Before format 5 weights did not say, and were for the language of their pipeline."""
    return str(meta.get("lang", "en" if pipeline == "xx" else pipeline))


def save(folder: Path, component: str, meta: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    header = {"component": component, "format_version": FORMAT_VERSION, "files": checksums}
    write_folder(
        folder, {**files, _META: (json.dumps(header | dict(meta), indent=1) + "\n").encode()}
    )


@contextmanager
def saving(folder: Path, component: str) -> Iterator[Path]:
    """Yield a scratch folder whose files replace this component's in `folder`, and no others."""
    check_local(folder)
    with tempfile.TemporaryDirectory(dir=_existing_parent(folder), prefix=".acncr-") as name:
        scratch = Path(name)
        yield scratch
        old = files_in(folder) if holds(folder, component) else []
        new = _names(read_meta(scratch))
        if others := [
            name for name in new if folder / name not in old and (folder / name).exists()
        ]:
            raise FileExistsError(
                f"{folder / others[0]} is not part of a saved {component}, and would be "
                "overwritten. Save to another folder."
            )
        for name in new:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(folder / name)
        for path in set(old) - set(files_in(folder)):
            path.unlink(missing_ok=True)


def _existing_parent(folder: Path) -> Path:
    """The folder itself if it exists: it may be a mount, with a parent that is not ours."""
    return next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())


def _names(meta: Mapping[str, Any]) -> list[str]:
    """The metadata comes last, so that its checksums show a save that was cut off."""
    return [*meta["files"], *meta.get("encoder_files", ()), _META]


def files_in(folder: Path) -> list[Path]:
    """Those of the component that is saved there."""
    paths = (folder / name for name in _names(read_meta(folder)))
    return [path for path in paths if path.resolve().is_relative_to(folder.resolve())]


def check_exportable(folder: Path, component: str) -> None:
    if check_local(folder).exists() and any(folder.iterdir()) and not holds(folder, component):
        raise FileExistsError(f"{folder} has files, and is not an earlier export to replace.")


def check(folder: Path, component: str) -> dict[str, Any]:
    """The folder's metadata, once its format version and its files are found to be right."""
    meta = read_meta(folder)
    if meta.get("component") != component:
        own = meta.get("component")
        cure = f" Use them with the component {own} (--component {own})." if own else ""
        raise ValueError(f"{folder} does not hold weights for the component {component}.{cure}")
    if meta.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"{folder} has format version {meta.get('format_version')}, and this release of "
            f"spacy-acncr reads versions up to {FORMAT_VERSION}. Upgrade spacy-acncr."
        )
    for name, checksum in meta["files"].items():
        path = folder / name
        if not path.is_file():
            raise FileNotFoundError(f"The saved weights are incomplete: {path} is missing.")
        if hashlib.sha256(path.read_bytes()).hexdigest() != checksum:
            raise ValueError(f"The saved weights are damaged: {path} fails its checksum.")
    return meta


def read_meta(folder: Path) -> dict[str, Any]:
    path = folder / _META
    if not path.is_file():
        raise FileNotFoundError(
            f"The saved weights are incomplete: {path} is missing. Name a folder that "
            "`acncr train` or `export` wrote."
        )
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ValueError(f"The saved weights are damaged: {path} is not a JSON object.") from error
