"""Telling the files that are no prose, and whose structure a rewrite would break."""

import re

_BY_ENDING = {
    "HTML": ".html .htm .xhtml",
    "XML": ".xml .svg .xsd .rss .plist",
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
    "an archive that is not read": ".7z .rar .lz4 .br",
    "a mail with its envelope": ".eml .emlx .mbox .msg .mht .mhtml",
    "YAML": ".yaml .yml",
    "a configuration": ".toml .ini .cfg .conf .env .properties .lock .tf dockerfile makefile",
    "TeX": ".tex .bib .sty",
    "a patch": ".diff .patch",
    "a calendar or an address book": ".ics .vcf",
    "source code": (
        ".py .pyi .pyx .js .mjs .cjs .jsx .ts .tsx .vue .svelte .java .kt .scala .groovy .c .h .cc "
        ".cpp .cxx .hpp .cs .go .rs .swift .m .rb .php .pl .pm .lua .r .jl .hs .ml .ex .exs .erl "
        ".clj .lisp .dart .sql .sh .bash .zsh .fish .ps1 .bat .cmd .vb .css .scss .less .proto "
        ".graphql .cmake .mk .gradle"
    ),
}
_BY_START = {
    "HTML": r"(?i)\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype\s+html|html|head|body)[\s>]",
    "XML": r"\s*<\?xml ",
    "PDF": r"%PDF-\d",
    "source code": r"#! ?/",
    "a mail with its envelope": r"(?i)([\w-]+: .*\n([ \t].*\n)*)*?content-transfer-encoding:",
    "RTF": r"\{\\rtf",
    "Word, Excel or another ZIP archive": "PK\x03\x04",
}


def other_kind(suffix: str, start: str) -> str | None:
    """What a file is, by its ending or its first characters."""
    named = (kind for kind, endings in _BY_ENDING.items() if suffix in endings.split())
    shown = (kind for kind, pattern in _BY_START.items() if re.match(pattern, start))
    return next(named, None) or next(shown, None)
