"""Install a spaCy pipeline: by `spacy download`, or from conda-forge where that cannot connect.

Usage: get_spacy_model.py [en_core_web_sm | en_core_web_trf]
"""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

MODEL = sys.argv[1] if len(sys.argv) > 1 else "en_core_web_sm"
_TRF = ("spacy-curated-transformers<1", "curated-transformers<0.2", "curated-tokenizers<0.1")
"""What en_core_web_trf runs on. With their own requirements they would downgrade thinc."""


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
    if MODEL.endswith("_trf"):
        subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", *_TRF], check=True)
    command = [sys.executable, "-m", "spacy", "download", MODEL, "--no-deps"]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        print("spacy download failed; trying conda-forge.")
        from_conda_forge()
