"""Install en_core_web_sm: by `spacy download`, or from conda-forge where that cannot connect."""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

MODEL = "en_core_web_sm"


def from_conda_forge() -> None:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        sys.exit(f"Cannot download {MODEL}, and found no micromamba or conda to fetch it with.")
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder, "env")
        options = ["-y", "-q", "--no-deps", "--override-channels", "-c", "conda-forge"]
        subprocess.run(
            [conda, "create", "-p", prefix, *options, f"spacy-model-{MODEL}"], check=True
        )
        (metadata,) = prefix.rglob(f"{MODEL}-*.dist-info")
        for source in (metadata, metadata.parent / MODEL):
            shutil.copytree(source, Path(sysconfig.get_path("purelib"), source.name))


if __name__ == "__main__" and find_spec(MODEL) is None:
    command = [sys.executable, "-m", "spacy", "download", MODEL]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        print("spacy download failed; trying conda-forge.")
        from_conda_forge()
