"""Fetch the project's assets, unless $ACNCR_DATA names a folder that already holds gum/."""

import os
from pathlib import Path

from weasel.cli.assets import project_assets

if __name__ == "__main__":
    if data := os.environ.get("ACNCR_DATA"):
        print(f"Using the data in {data}")
    elif not all(Path("assets/gum", part).exists() for part in ("splits.md", "dep", "coref")):
        project_assets(Path.cwd(), sparse_checkout=True)
