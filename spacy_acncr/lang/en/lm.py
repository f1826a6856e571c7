"""Querying and building KenLM language models."""

import bz2
import gzip
import lzma
import math
import re
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ...files import replacing

_TOOLS_HELP = (
    "Building a language model needs KenLM's programs lmplz and build_binary, and {} is not "
    "on PATH. Build them with CMake and Boost from the kenlm source package "
    "(docs/language-model.md has the commands). Using a model needs neither."
)
_COMPRESSED: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZ": bz2.decompress,
    b"\xfd7": lzma.decompress,
}
"""By their first bytes. Only some builds of KenLM read these themselves."""


class LanguageModel:
    """An ARPA or binary KenLM model. It keeps its bytes, so it outlives its file."""

    def __init__(self, data: bytes, name: str) -> None:
        import kenlm

        self.data = data
        self.name = name
        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        config.load_method = kenlm.LoadMethod.READ
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "model")
            try:
                path.write_bytes(_COMPRESSED.get(data[:2], bytes)(data))
                self._model = kenlm.Model(str(path), config)
            except (OSError, ValueError, EOFError, zlib.error, lzma.LZMAError) as error:
                if orders := re.search(r"order (\d+) but KenLM was compiled\D+(\d+)", str(error)):
                    raise ValueError(
                        f"{name} has order {orders[1]}, and KenLM's limit is {orders[2]}. Build "
                        f"the model again with lmplz -o {orders[2]} or less; acncr build-lm uses 3."
                    ) from error
                raise ValueError(f"{name} is not an ARPA or binary KenLM model.") from error

    def __reduce__(self) -> tuple[type, tuple[bytes, str]]:
        return LanguageModel, (self.data, self.name)

    def __contains__(self, word: str) -> bool:
        return word in self._model

    def conditional(self, head: str, context: Sequence[str]) -> float:
        """The natural log of P(head context) / P(head): Bunescu's eq. 5."""
        # Scored from <s>: only the highest order of a Kneser-Ney model holds true counts.
        whole = self._model.score(" ".join([head, *context]), eos=False)
        return (whole - self._model.score(head, eos=False)) * math.log(10)


def find_tools() -> tuple[str, str]:
    """The paths of lmplz and build_binary."""
    lmplz, build_binary = shutil.which("lmplz"), shutil.which("build_binary")
    if lmplz is None or build_binary is None:
        raise FileNotFoundError(_TOOLS_HELP.format("build_binary" if lmplz else "lmplz"))
    return lmplz, build_binary


def build_model(lines: Iterable[str], output: Path) -> int:
    """Write a quantised binary 3-gram model of the lines, and return how many there were."""
    lmplz, build_binary = find_tools()
    with tempfile.TemporaryDirectory() as folder, replacing(output) as binary:
        text, arpa = Path(folder, "lines.txt"), Path(folder, "model.arpa")
        count = 0
        with text.open("w", encoding="utf-8") as file:
            for line in lines:
                file.write(line + "\n")
                count += 1
        if not count:
            raise ValueError("The text has no nouns to learn from.")
        options = ["-o", 3, "-S", "1G", "-T", folder, "--discount_fallback", "--skip_symbols"]
        _run(lmplz, *options, "--text", text, "--arpa", arpa)
        _run(build_binary, "-T", folder, "-q", 8, "-b", 8, "-a", 22, "trie", arpa, binary)
    return count


def _run(*command: object) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise OSError(f"{command[0]} failed:\n{done.stderr[-2000:]}")
