"""Takes the text out of a PDF, Word, Excel or PowerPoint file.

This is the script of a process of its own, so that a parser which hangs, crashes or fills the memory takes nothing
else with it. It imports nothing of ours, and only the library that the one file needs.
"""

from __future__ import annotations

import contextlib
import datetime
import faulthandler
import io
import json
import re
import sys
import unicodedata
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MOST_UNPACKED = 250_000_000  # bytes
MOST_TEXT = 4_000_000  # characters
_MEMORY = 2_000_000_000  # bytes
_PICTURE = "[picture]"
_SCANNED = "[This page is a scan or a picture, with no text to read.]"
_OLE = bytes.fromhex("d0cf11e0")  # the container of the old Office formats, and of encrypted files in the new ones

Passages = Iterator[tuple[str, str]]  # a place that a person can find, and text that is there


class Refused(Exception):
    """Carries a key of documents.CAUSES."""


def _pdf(data: bytes) -> Passages:
    import pypdfium2

    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        raise Refused("encrypted" if locked else "damaged") from error
    for number, page in enumerate(pdf, 1):
        text = re.sub("[\x02\ufffe]", "-", page.get_textpage().get_text_range())  # a hyphen that ended a line
        # Fonts give ligatures, and radicals for the characters that look like them. No search would find those.
        text = re.sub("[\u2f00-\u2fd5\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
        yield f"page {number}", text.strip() or (_SCANNED if any(True for _ in page.get_objects()) else "")
        page.close()


def _word(data: bytes) -> Passages:
    """A Word file stores no pages, so the place is the heading above. Tracked changes read as if accepted."""
    import docx
    from docx.oxml.parser import parse_xml

    document, place = docx.Document(io.BytesIO(data)), "beginning"
    levels = {
        style.style_id: int(found[1])
        for style in document.styles
        if (found := re.fullmatch(r"(?i)heading (\d)", style.name or ""))
    }
    for block in _blocks(document.element.body):
        text = _words(block).strip()
        style = block.find("{*}pPr/{*}pStyle")
        if text and style is not None and (level := levels.get(style.val)):
            place, text = f"section {text[:80]}", f"{'#' * level} {text}"
        elif text and block.find("{*}pPr/{*}numPr") is not None:
            text = f"- {text}"
        yield place, text
    for kind in ("footnotes", "endnotes", "comments", "header", "footer"):
        for link in document.part.rels.values():
            if link.reltype.endswith(f"/{kind}"):
                yield from ((kind, _words(block).strip()) for block in _blocks(parse_xml(link.target_part.blob)))


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _blocks(parent: Any) -> Iterator[Any]:
    """Paragraphs and table rows, also those inside content controls, which python-docx's own lists leave out."""
    for child in parent:
        yield from [child] if _tag(child) in ("p", "tr") else _blocks(child)


def _words(element: Any) -> str:
    match _tag(element):
        case "t":
            return str(element.text or "")
        case "pPr" | "del" | "moveFrom" | "Fallback":  # a fallback repeats a text box for old readers
            return ""
        case "tr":
            cells = (cell for cell in element.iter("{*}tc") if next(cell.iterancestors("{*}tr")) is element)
            return _row([_words(cell) for cell in cells])
        case "p":
            return "".join(map(_words, element)) + "\n"
        case "txbxContent":
            return "\n" + "".join(map(_words, element))
        case "pic" | "imagedata" | "chart" | "relIds":  # the last is SmartArt
            return _PICTURE
        case tag:
            signs = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
            return signs.get(tag) or "".join(map(_words, element))


def _excel(data: bytes) -> Passages:
    import openpyxl

    values, formulas = (openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=v) for v in (True, False))
    for sheet, twin in zip(values.worksheets, formulas.worksheets, strict=True):
        place = f"sheet {sheet.title}" + ("" if sheet.sheet_state == "visible" else " (hidden)")
        sheet.reset_dimensions()  # some programs record a wrong size
        twin.reset_dimensions()
        for number, (cells, written) in enumerate(zip(sheet.rows, twin.values, strict=True), 1):
            if row := _row([_cell(cell, formula) for cell, formula in zip(cells, written, strict=True)]):
                yield place, f"row {number}: {row}"


def _cell(cell: Any, formula: object) -> str:
    value = cell.value
    if value is None:  # a file that a script wrote has formulas but not their results
        return formula if isinstance(formula, str) and cell.data_type != "str" else ""
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{value * 100:.15g}%"
    currency = re.search(r"(?<=\[\$)[^-\]]+|(?<!\[)[$£€¥￥]", cell.number_format)
    return f"{currency[0] if currency else ''}{value:.15g}"


def _powerpoint(data: bytes) -> Passages:
    import pptx

    for number, slide in enumerate(pptx.Presentation(io.BytesIO(data)).slides, 1):
        place = f"slide {number}" + (" (hidden)" if slide.element.get("show") in ("0", "false") else "")
        yield from ((place, text) for text in _shapes(slide.shapes))
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes and notes.text.strip():
            yield place, f"Notes: {notes.text}"


def _shapes(shapes: Any) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield from (_row([cell.text for cell in row.cells]) for row in shape.table.rows)
        elif hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes)
        elif _tag(shape.element) in ("pic", "graphicFrame"):
            yield _PICTURE


def _row(cells: list[str]) -> str:
    return " | ".join(" ".join(cell.split()) for cell in cells).rstrip(" |")


READERS = {".pdf": _pdf, ".docx": _word, ".xlsx": _excel, ".xlsm": _excel, ".pptx": _powerpoint, ".pptm": _powerpoint}


def _check_archive(data: bytes) -> None:
    if data.startswith(_OLE):
        raise Refused("encrypted" if "EncryptedPackage".encode("utf-16-le") in data else "format")
    # zipfile never unpacks more than an entry declares, so the declared sizes can be trusted.
    if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MOST_UNPACKED:
        raise Refused("bomb")


def _lines(data: bytes, suffix: str) -> list[tuple[str, str]]:
    if suffix != ".pdf":
        _check_archive(data)
    lines, room = [], MOST_TEXT
    for place, text in READERS[suffix](data):
        lines += [(" ".join(place.split()), line.rstrip()) for line in text.splitlines() if line.strip()]
        if (room := room - len(text) - 1) < 0:
            return [*lines, (lines[-1][0], f"[Cut: only the first {MOST_TEXT:,} characters can be read.]")]
    if not any(line.replace(_PICTURE, "").replace(_SCANNED, "").strip(" |") for _, line in lines):
        raise Refused("scan" if lines else "empty")
    return lines


def _serve(path: str, seconds: str) -> None:
    faulthandler.dump_traceback_later(float(seconds) + 1, exit=True)  # even if the parent has been killed
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    result: object
    try:
        result = _lines(Path(path).read_bytes(), Path(path).suffix.lower())
    except Refused as refused:
        result = refused.args[0]
    except MemoryError:
        result = "bomb"
    except ImportError:
        result = "library"
    json.dump(result, sys.stdout)  # any other failure ends the process, which says that the file is damaged


if __name__ == "__main__":
    _serve(*sys.argv[1:])
