"""Telling the files that are no plain text, and whose structure a rewrite would break."""

import re

_BY_ENDING = {
    "HTML": ".html .htm .xhtml",
    "XML": ".xml",
    "PDF": ".pdf",
    "Word": ".doc .docx",
    "RTF": ".rtf",
    "Excel": ".xls .xlsx .xlsm",
    "PowerPoint": ".ppt .pptx",
    "OpenDocument": ".odt .ods .odp",
    "EPUB": ".epub",
    "Jupyter": ".ipynb",
    "a ZIP archive": ".zip",
    "a tar archive": ".tar .tgz",
    "an image": ".png .jpg .jpeg .gif .webp .tif .tiff",
    "Parquet": ".parquet",
    "a DocBin": ".spacy",
}
_BY_START = {
    "HTML": r"(?i)\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype\s+html|html|head|body)[\s>]",
    "XML": r"\s*<\?xml ",
    "PDF": r"%PDF-\d",
    "RTF": r"\{\\rtf",
    "Word, Excel or another ZIP archive": "PK\x03\x04",
}


def foreign_kind(suffix: str, start: str) -> str | None:
    """What a file is, by its ending or its first characters."""
    named = (kind for kind, endings in _BY_ENDING.items() if suffix in endings.split())
    shown = (kind for kind, pattern in _BY_START.items() if re.match(pattern, start))
    return next(named, None) or next(shown, None)
