"""Takes the text out of a PDF, Word, Excel or PowerPoint file.

This is the script of a process of its own, so that a parser which hangs, crashes or fills the memory takes nothing
else with it. It imports nothing of ours, and only the library that the one file needs.
"""

from __future__ import annotations

import contextlib
import datetime
import faulthandler
import functools
import io
import itertools
import json
import re
import sys
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

MOST_UNPACKED = 250_000_000  # bytes
MOST_TEXT = 4_000_000  # characters
_MEMORY = 2_000_000_000  # bytes
_PICTURE = "[picture]"
_SCANNED = "[This page is a scan or a picture, with no text to read.]"
_HIDDEN = "[hidden, left out]"
_LEFT, _ABOVE = "[merged with left]", "[merged with above]"
_SCRIPTS = {"superscript": "^", "subscript": "_"}
_PART = "wayfinder-part"  # the style of a paragraph that we add to name what follows, such as the footnotes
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
        text = re.sub("[\x02\ufffe]", "-", _page_text(page))  # a hyphen that ended a line
        # Fonts give ligatures, and radicals for the characters that look like them. No search would find those.
        text = re.sub("[\u2f00-\u2fd5\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
        yield f"page {number}", text.strip() or (_SCANNED if any(True for _ in page.get_objects()) else "")
        page.close()


def _page_text(page: Any) -> str:
    """A PDF has no styles: a strike is a thin line drawn over letters, and a power is a figure set higher."""
    from pypdfium2 import raw

    letters = page.get_textpage()
    text = str(letters.get_text_range())
    drawn = (path.get_bounds() for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1))
    rules = [box for box in drawn if box[3] - box[1] < 3 < box[2] - box[0] and letters.get_text_bounded(*box).strip()]

    def box_of(at: int) -> Any:
        return letters.get_charbox(max(raw.FPDFText_GetCharIndexFromTextIndex(letters, at), 0), loose=True)

    def is_struck(at: int) -> bool:
        left, bottom, right, top = box_of(at)
        band = (bottom + (top - bottom) * 0.3, bottom + (top - bottom) * 0.65)
        return any(r[0] < (left + right) / 2 < r[2] and band[0] < (r[1] + r[3]) / 2 < band[1] for r in rules)

    raised: set[int] = set()
    for at in (found.start() for found in re.finditer(r"(?<=[\w)-])[\d-]", text)):
        (_, bottom, _, _), (_, base, _, height) = box_of(at), box_of(at - 1)
        if 0.2 < (bottom - base) / (height - base or 1) < 0.8 or (at - 1 in raised and abs(bottom - base) < 0.1):
            raised.add(at)
    if not rules and not raised:
        return text
    return _marked(
        _Run(letter, bool(rules) and letter not in "\r\n" and is_struck(at), "superscript" if at in raised else None)
        for at, letter in enumerate(text)
    )


class _Run(NamedTuple):
    text: str
    struck: bool = False
    script: str | None = None


def _marked(runs: Iterable[_Run]) -> str:
    """~~struck~~, 10^(6) and H_(2)O. Editors split runs anywhere, so like neighbours are joined first."""
    parts = []
    for (struck, sign), alike in itertools.groupby(runs, lambda run: (run.struck, _SCRIPTS.get(run.script or ""))):
        text = "".join(run.text for run in alike)
        if sign and text.strip():
            text = f"{sign}({text})"
        parts.append(re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", text) if struck else text)
    return "".join(parts)


def _signs(text: str, font: str | None, sign_font: str | None = None) -> str:
    """What fonts such as Symbol and Wingdings draw. Their characters may be stored from U+F000 up."""
    from mammoth.docx.dingbats import dingbats

    keys = (((sign_font or font, code & 255) if code >> 8 == 0xF0 else (font, code), code) for code in map(ord, text))
    return "".join(chr(dingbats.get(key, code)) for key, code in keys)


def _word(data: bytes) -> Passages:
    """A Word file stores no pages, so the place is the heading above. Tracked changes read as if accepted."""
    import mammoth.docx

    place, counts = "beginning", list[int]()
    for block in mammoth.docx.read(_prepared(data)).value.children:
        text, style = _words(block).strip(), getattr(block, "style_name", None) or ""
        if getattr(block, "style_id", None) == _PART:
            place = text
        elif text and (heading := re.fullmatch(r"(?i)heading (\d)", style)):
            place = f"section {text[:80]}"
            yield place, f"{'#' * int(heading[1])} {text}"
        elif text and (numbering := getattr(block, "numbering", None)):
            level = int(numbering.level_index)
            counts = [*counts, *[0] * 9][: level + 1]
            counts[level] += numbering.is_ordered
            yield place, "  " * level + (f"{counts[level]}. " if numbering.is_ordered else "- ") + text
            continue
        else:
            yield place, text
        counts = [] if text else counts


def _words(element: Any) -> str:
    from mammoth import documents

    match element:
        case documents.Text():
            return str(element.value).replace("\u2011", "-").replace("\xad", "")
        case documents.Tab():
            return "\t"
        case documents.Break():
            return "\n"
        case documents.Checkbox():
            return "☒" if element.checked else "☐"
        case documents.Table():
            return "".join(f"{_row(cells)}\n" for cells in _grid(element))
        case documents.Paragraph():
            return _marked(run for child in element.children if (run := _word_run(child)).text) + "\n"
        case _:
            return "".join(map(_words, getattr(element, "children", ())))


def _word_run(element: Any) -> _Run:
    if not hasattr(element, "font"):
        return _Run(_marked(map(_word_run, element.children)) if hasattr(element, "href") else _words(element))
    return _Run(_words(element), element.is_strikethrough, element.vertical_alignment)


def _grid(table: Any) -> Iterator[list[str]]:
    """Each row, with every value in its own column."""
    covered: dict[int, int] = {}  # by column, the first row that a cell from above no longer covers
    for number, row in enumerate(row for row in table.children if hasattr(row, "is_header")):
        cells = {column: _ABOVE for column, end in covered.items() if end > number}
        for cell in (cell for cell in row.children if hasattr(cell, "colspan")):
            first = next(column for column in itertools.count() if column not in cells)
            for column in range(first, first + cell.colspan):
                cells[column] = _words(cell) if column == first else _LEFT
                covered[column] = number + cell.rowspan
        yield [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]


def _prepared(data: bytes) -> io.BytesIO:
    """The document without what is hidden, and with what mammoth would pass over put in a form that it reads."""
    import docx
    from docx.oxml.parser import OxmlElement, parse_xml
    from lxml.etree import strip_elements, strip_tags

    document = docx.Document(io.BytesIO(data))
    body = document.element.body
    for kind in ("footnotes", "endnotes", "comments", "header", "footer"):
        for link in document.part.rels.values():
            if link.reltype.endswith(f"/{kind}"):
                body.append(name := OxmlElement("w:p"))
                name.style, name.add_r().text = _PART, kind
                body.extend(parse_xml(link.target_part.blob))
    strip_elements(body, "{*}Fallback", "{*}footnoteReference", "{*}endnoteReference", "{*}commentReference")
    wrappers = "footnote endnote comment AlternateContent Choice hyperlink fldSimple dir bdo"
    strip_tags(body, *(f"{{*}}{tag}" for tag in wrappers.split()))
    _apply_styles(body, document.styles.element)
    for drawn in list(body.iter("{*}txbxContent", "{*}pic", "{*}imagedata", "{*}chart", "{*}relIds")):
        if (run := next(drawn.iterancestors("{*}r"), None)) is None:
            continue
        if _tag(drawn) == "txbxContent":
            run.append(box := OxmlElement("w:pict"))
            box.append(drawn)
        else:
            run.add_t(_PICTURE)
            drawn.getparent().remove(drawn)
    for equation in list(body.iter("{*}oMath")):
        equation.addprevious(run := OxmlElement("w:r"))
        run.text = _equation(equation)
    strip_tags(body, "{*}oMathPara")
    for skipped in list(body.iterfind(".//{*}trPr/{*}gridBefore")):
        for _ in range(int(_value(skipped))):
            skipped.getparent().addnext(OxmlElement("w:tc"))
    document.save(saved := io.BytesIO())
    return saved


def _apply_styles(body: Any, styles: Any) -> None:
    """Hiding, striking and raising can come from a style, and mammoth looks only at the run."""

    @functools.cache
    def inherited(name: str) -> dict[str, Any]:
        style = styles.get_by_id(name) if name else None
        return {} if style is None else inherited(style.basedOn_val) | own(style)

    def own(element: Any) -> dict[str, Any]:
        return {_tag(setting): setting for setting in element.iterfind("{*}rPr/*")}

    for paragraph in list(body.iter("{*}p")):
        for run in [run for run in paragraph.iter("{*}r") if next(run.iterancestors("{*}p"), None) is paragraph]:
            if not hasattr(run, "style"):  # part of an equation
                continue
            look = inherited(paragraph.style) | inherited(run.style) | own(run)
            on = {name for name, setting in look.items() if _value(setting) not in ("0", "false", "off")}
            if "vanish" in on:
                run.getparent().remove(run)
                continue
            if on & {"strike", "dstrike"}:
                run.get_or_add_rPr().get_or_add_strike().val = True
            if "vertAlign" in on:
                run.get_or_add_rPr().get_or_add_vertAlign().val = _value(look["vertAlign"])
            elif "position" in on and not _value(look["position"]).startswith("-") and run.text.isdigit():
                run.get_or_add_rPr().get_or_add_vertAlign().val = "superscript"
            if "rFonts" in on:
                for text in run.iterfind("{*}t"):
                    text.text = _signs(text.text or "", _value(look["rFonts"], "ascii"))


def _equation(element: Any) -> str:
    parts = [_equation(child) for child in element if not _tag(child).endswith("Pr")]
    match _tag(element):
        case "t":
            return str(element.text or "")
        case "del":
            return ""
        case "sup" | "sub" as tag if any(parts):
            return f"{'^' if tag == 'sup' else '_'}({''.join(parts)})"
        case "f":
            return "/".join(f"({part})" for part in parts)
        case "d":
            return f"({', '.join(parts)})"
        case "rad":
            return f"({parts[-1]})^(1/{parts[0] or 2})"
        case "nary":
            sign = element.find("{*}naryPr/{*}chr")
            return ("∫" if sign is None else _value(sign)) + "".join(parts)
        case _:
            return "".join(parts)


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Any, name: str = "val") -> str:
    return next((str(value) for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _excel(data: bytes) -> Passages:
    import openpyxl

    formulas = functools.cache(lambda: openpyxl.load_workbook(io.BytesIO(data)))
    for sheet in openpyxl.load_workbook(io.BytesIO(data), data_only=True, rich_text=True).worksheets:
        place = f"sheet {sheet.title}"
        if sheet.sheet_state != "visible":
            yield place, _HIDDEN
            continue
        hidden = {
            n for group in sheet.column_dimensions.values() if group.hidden for n in range(group.min, group.max + 1)
        }
        rows: dict[int, dict[int, str]] = {}
        for (row, column), cell in sheet._cells.items():  # sheet.rows would make every empty cell up to the last
            if cell.value is not None:
                rows.setdefault(row, {})[column] = _cell(cell)
            # A file that a script wrote has formulas but not their results.
            elif cell.data_type != "str" and (formula := formulas()[sheet.title].cell(row, column).value):
                rows.setdefault(row, {})[column] = str(getattr(formula, "text", formula))
        for merged in sheet.merged_cells.ranges:
            for row, column in itertools.islice(merged.cells, 1, None):
                if row in rows:
                    rows[row][column] = _LEFT if row == merged.min_row else _ABOVE
        for number, cells in sorted(rows.items()):
            cells |= dict.fromkeys(hidden & cells.keys(), _HIDDEN)
            if text := _row([cells.get(column, "") for column in range(1, max(cells) + 1)]):
                size = sheet.row_dimensions[number]
                yield place, f"row {number}: {_HIDDEN if size.hidden or size.height == 0 else text}"


def _cell(cell: Any) -> str:
    if cell.number_format == ";;;":
        return _HIDDEN
    parts = cell.value if isinstance(cell.value, list) else [cell.value]
    fonts = (getattr(part, "font", cell.font) for part in parts)
    return _marked(
        _Run(
            _signs(_formatted(part, cell.number_format), getattr(font, "rFont", None) or getattr(font, "name", None)),
            bool(font.strike),
            font.vertAlign,
        )
        for part, font in zip(parts, fonts, strict=True)
    )


def _formatted(value: object, form: str) -> str:
    """A format that does more than round or group the digits is given beside the value."""
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if plain := re.fullmatch(
        r"(?i)general|@|(?:\[\$([^-\]]+)[^\]]*\]|\"?([$£€¥￥])\"?)?(?:#,##)?0(?:\.[0#]+)?(%)?", form
    ):
        return f"{value * 100:.15g}%" if plain[3] else f"{plain[1] or plain[2] or ''}{value:.15g}"
    return f"{value:.15g} [format {form}]"


def _powerpoint(data: bytes) -> Passages:
    import pptx

    for number, slide in enumerate(pptx.Presentation(io.BytesIO(data)).slides, 1):
        place = f"slide {number}"
        if slide.element.get("show") in ("0", "false"):
            yield place, _HIDDEN
            continue
        yield from ((place, text) for text in _shapes(slide.shapes))
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes and notes.text.strip():
            yield place, f"Notes: {_frame(notes)}"


def _shapes(shapes: Any) -> Iterator[str]:
    for shape in shapes:
        if shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']"):
            continue
        if shape.has_text_frame:
            yield _frame(shape.text_frame)
        elif getattr(shape, "has_table", False):
            yield from (_row([_slide_cell(cell) for cell in row.cells]) for row in shape.table.rows)
        elif hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes)
        elif _tag(shape.element) in ("pic", "graphicFrame"):
            yield _PICTURE


def _slide_cell(cell: Any) -> str:
    return _ABOVE if cell._tc.vMerge else _LEFT if cell.is_spanned else _frame(cell.text_frame)


def _frame(frame: Any) -> str:
    return "\n".join(_marked(map(_slide_run, paragraph._p.content_children)) for paragraph in frame.paragraphs)


def _slide_run(run: Any) -> _Run:
    if (look := run.find("{*}rPr")) is None:
        return _Run(run.text)
    fonts = {_tag(font): font.get("typeface") for font in look}
    height = float(look.get("baseline", "0").rstrip("%"))
    return _Run(
        _signs(run.text, fonts.get("latin"), fonts.get("sym")),
        look.get("strike", "noStrike") != "noStrike",
        "superscript" if height > 0 else "subscript" if height < 0 else None,
    )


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
