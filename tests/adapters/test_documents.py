"""The files in documents/ were saved by LibreOffice; locked.docx was then encrypted with msoffcrypto-tool."""

import shutil
import subprocess
import zipfile
from argparse import Namespace
from pathlib import Path

import docx
import openpyxl
import pptx
import pypdfium2
import pytest

from orchestrator.adapters.files.contents import LARGEST_DOCUMENT, read_document
from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.commands.run import read_documents
from orchestrator.domain.errors import ToolRefused, WayfinderError
from orchestrator.domain.evidence import Evidence, Mark
from orchestrator.domain.redaction import Redactor
from tests.project import draft
from tests.standin.brain.shapes import claim, report
from tests.standin.replies import call

SAVED = Path(__file__).with_name("documents").resolve()
FILES = ProjectFiles(SAVED, Redactor([]))
RULE = {"en": "Ask for a refund within thirty days.", "zh": "退款须在三十天内申请。"}


def handed_over(*paths):
    return list(read_documents(Namespace(documents=list(map(str, paths)), directory=".")).values())


@pytest.mark.parametrize(
    ("name", "line", "place", "row"),
    [
        ("policy-en.pdf", 6, "page 2", "Family 120"),
        ("policy-zh.pdf", 6, "page 2", "家庭 120"),
        ("policy-en.docx", 6, "section Refunds", "Family | 120"),
        ("policy-zh.docx", 6, "section 退款", "家庭 | 120"),
        ("policy-en.xlsx", 3, "sheet Refunds", "row 3: Family | 120 | 7% | 2027-03-01"),
        ("policy-zh.xlsx", 3, "sheet 退款", "row 3: 家庭 | 120 | 7% | 2027-03-01"),
        ("policy-en.pptx", 5, "slide 2", "Notes: Ask the treasurer first."),
        ("policy-zh.pptx", 5, "slide 2", "家庭 | 120"),
    ],
)
def test_a_document_is_listed_searched_read_and_handed_over_with_its_places(name, line, place, row):
    rule = RULE[name[7:9]]
    assert name in FILES.list_files(".").split()
    assert FILES.search(rule, name).startswith(f"{name}:{line}: [{place}] ")
    assert FILES.read_file(name, line).startswith(f"[{place}]\n{line}\t")
    assert f"\t{row}\n" in FILES.read_file(name) + "\n"
    assert rule in handed_over(SAVED / name)[0].partition(f"[{place}]\n")[2]


@pytest.mark.parametrize(
    "drawing",
    [
        '<relIds xmlns="http://schemas.openxmlformats.org/drawingml/2006/diagram"/>',
        '<shape xmlns="urn:schemas-microsoft-com:vml"><imagedata/></shape>',
    ],
    ids=["SmartArt", "a picture in the older form"],
)
def test_word_marks_the_place_of_a_drawing(tmp_path, drawing):
    document = docx.Document()
    document.add_paragraph().add_run("The steps: ").element.append(docx.oxml.parse_xml(drawing))
    document.save(file := tmp_path / "steps.docx")
    assert read_document(file) == [["beginning", "The steps: [picture]"]]


def test_word_gives_changes_as_accepted_and_each_box_comment_and_footnote_once():
    assert FILES.read_file("tracked.docx") == (
        "[beginning]\n1\tWithin thirty days.\n2\tIn a box.\n[comments]\n3\tIs that enough?"
    )
    assert FILES.read_file("policy-zh.docx", 7) == "[footnotes]\n7\t由办公室确认。"


def test_a_workbook_from_a_script_shows_formulas_and_all_of_a_long_cell_but_no_key(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["=1+2", 30, "top-secret-value", "word " * 600 + "end"])
    book.active["B1"].number_format = "[$£-809]#,##0.00"
    book.save(tmp_path / "A.XLSX")
    page = ProjectFiles(tmp_path, Redactor(["top-secret-value"])).read_file("A.XLSX")
    assert page.startswith("[sheet Sheet]\n1\trow 1: =1+2 | £30 | [redacted] | word")
    assert page.endswith("word end") and page.count("word") == 600


def test_a_scanned_page_among_others_is_pointed_out(tmp_path):
    pdf = pypdfium2.PdfDocument(SAVED / "policy-en.pdf")
    pdf.import_pages(pypdfium2.PdfDocument(SAVED / "scan.pdf"))
    pdf.save(tmp_path / "mixed.pdf")
    assert "[page 3]\n[This page is a scan" in handed_over(tmp_path / "mixed.pdf")[0]


@pytest.fixture(scope="module")
def unreadable(tmp_path_factory):
    folder = shutil.copytree(SAVED, tmp_path_factory.mktemp("bad") / "files")
    (folder / "cut.pdf").write_bytes((SAVED / "policy-en.pdf").read_bytes()[:500])
    (folder / "cut.docx").write_bytes((SAVED / "policy-en.docx").read_bytes()[:3000])
    shutil.copy(SAVED / "old.doc", folder / "renamed.docx")
    shutil.copy(SAVED / "policy-en.xlsx", folder / "open.ods")
    with (folder / "large.pdf").open("wb") as file:
        file.truncate(LARGEST_DOCUMENT + 1)
    with zipfile.ZipFile(folder / "bomb.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<a/>")
        archive.infolist()[0].file_size = 10**9
    return folder


@pytest.mark.parametrize(
    ("name", "cause"),
    {
        "scan.pdf": "it is a scan",
        "locked.pdf": "it is encrypted",
        "locked.docx": "it is encrypted",
        "cut.pdf": "it is damaged",
        "cut.docx": "it is damaged",
        "large.pdf": "it is over the limit of 50 MB",
        "bomb.xlsx": "archive bomb",
        "old.doc": "Save it as .docx",
        "renamed.docx": "Save it as .docx",
        "open.ods": "Save it as .docx",
    }.items(),
)
def test_what_cannot_be_read_is_refused_with_its_cause(unreadable, name, cause):
    files = ProjectFiles(unreadable, Redactor([]))
    with pytest.raises(ToolRefused, match=f"{name}.*{cause}"):
        files.read_file(name)
    with pytest.raises(WayfinderError, match=f"{name}.*{cause}"):
        handed_over(unreadable / name)
    assert files.search("a", name).startswith(f"No matches.\n[Not searched: {name}: ")


def test_a_document_is_parsed_again_only_once_it_has_changed(tmp_path):
    file = shutil.copy(SAVED / "policy-en.pdf", tmp_path / "a.pdf")
    assert read_document(file) is read_document(file)
    shutil.copy(SAVED / "policy-zh.pdf", file)
    assert read_document(file)[0] == ["page 1", "会费"]


def test_a_slow_document_is_given_up_once_and_read_when_there_is_more_time(tmp_path, monkeypatch):
    file = shutil.copy(SAVED / "policy-en.pdf", tmp_path / "a.pdf")
    with pytest.raises(OSError, match="takes too long"):
        read_document(file, 0)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="takes too long"):
        patch.delattr(subprocess, "run")
        read_document(file, 0)
    assert read_document(file)[0] == ["page 1", "Fees"]


def test_from_reads_a_legacy_code_page_and_limits_the_text(tmp_path):
    (tmp_path / "a.txt").write_bytes(RULE["zh"].encode("gbk"))
    (tmp_path / "b.txt").write_text("word\n" * 100_000)
    assert handed_over(tmp_path / "a.txt") == [RULE["zh"]]
    with pytest.raises(WayfinderError, match=r"500 KB .*policy-en.pdf goes past"):
        handed_over(tmp_path / "b.txt", SAVED / "policy-en.pdf")


def test_research_cites_the_page_and_a_false_quotation_is_caught(project):
    shutil.copy(SAVED / "policy-en.pdf", project.root / "policy.pdf")
    project.chart(draft("Refunds", "research"))
    claims = [claim(f"{days}.", "policy.pdf", 6, f"within {days} days") for days in ("thirty", "sixty")]
    project.on(research=lambda seen: report(*claims) if seen.calls else [call("read_file", path="policy.pdf")])
    assert project.run()
    findings = project.tracker.findings("01-refunds.md")
    assert "[verified] thirty. — `policy.pdf`, page 2 “within thirty days”" in findings
    assert "[assumed] sixty." in findings


def test_a_chinese_quotation_may_run_over_a_wrapped_line():
    evidence = Evidence()
    evidence.saw_line("a.pdf", 1, "退款须在三", "page 4")
    evidence.saw_line("a.pdf", 2, "十天内申请。", "page 5")
    assert evidence.mark("a.pdf", 1, RULE["zh"]) == (Mark.VERIFIED, "")
    assert evidence.mark("a.pdf", 2, RULE["zh"])[0] is Mark.ASSUMED
    assert evidence.cite("./a.pdf", 1, "zh") == "`./a.pdf`, 页码 4"


def lines_of(file):
    return [line for _, line in read_document(file)]


def test_word_reads_as_it_looks():
    assert lines_of(SAVED / "policy.docx") == [
        "The fee is ~~40~~45 pounds.",
        "The cap is 10^(6) requests.",
        "The load is ≤ 50 kg.",
        "🗹 Dogs allowed",
        "🞎 Bonfires allowed",
        "Plan | Jan | Feb | Mar",
        "Basic | closed | [merged with left] | 30",
        "Plus | 10 | 20 | 40",
    ]


def test_word_follows_styles_equations_and_tall_cells_and_hides_in_headers_too(tmp_path):
    document = docx.Document()
    document.styles.add_style("Aside", 2).font.hidden = True
    document.styles.add_style("Old", 2).font.double_strike = True
    paragraph = document.add_paragraph()
    for text, style in (("4", "Old"), ("0", "Old"), ("secret", "Aside"), (" ", None)):
        paragraph.add_run(text, style)
    paragraph.add_run("m").font.name = "Symbol"
    power = "<sSup><e><r><t>x</t></r></e><sup><r><t>2</t></r></sup></sSup>"
    document.add_paragraph()._p.append(docx.oxml.parse_xml(f'<oMath xmlns="{docx.oxml.ns.nsmap["m"]}">{power}</oMath>'))
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(1, 0)).text, table.cell(1, 1).text = "Both", "2"
    document.sections[0].header.add_paragraph("Draft").add_run("secret").font.hidden = True
    document.save(file := tmp_path / "a.docx")
    assert lines_of(file) == ["~~40~~ μ", "x^(2)", "Both", "[merged with above] | 2", "Draft"]


def test_excel_keeps_number_formats():
    assert [line.partition(" | ")[2] for line in lines_of(SAVED / "prices.xlsx")] == [
        "2134 [format 00000]",
        '5 [format 0" kg"]',
        '40 [format "HK$"#,##0]',
        '40 [format "CHF" #,##0]',
        "36:00:00",
    ]


def test_excel_reads_as_it_looks(tmp_path):
    from openpyxl.cell.rich_text import CellRichText, InlineFont, TextBlock

    sheet = (book := openpyxl.Workbook()).active
    sheet.append([40, CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6")), "secret", "a", None, 3])
    sheet.append(["secret"])
    sheet["A1"].font = openpyxl.styles.Font(strike=True)
    sheet.merge_cells("D1:E1")
    sheet.column_dimensions["C"].hidden = sheet.row_dimensions[2].hidden = True
    book.create_sheet("Ours").append(["secret"])
    book["Ours"].sheet_state = "hidden"
    book.save(file := tmp_path / "a.xlsx")
    assert lines_of(file) == [
        "row 1: ~~40~~ | 10^(6) | [hidden, left out] | a | [merged with left] | 3",
        "row 2: [hidden, left out]",
        "[hidden, left out]",
    ]


def test_powerpoint_reads_as_it_looks(tmp_path):
    deck = pptx.Presentation()
    shown, hidden = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    for text, look in (("40", {"strike": "sngStrike"}), (" 10", {}), ("6", {"baseline": "30000"})):
        run = shown.shapes.title.text_frame.paragraphs[0].add_run()
        run.text = text
        run.font._element.attrib.update(look)
    table = shown.shapes.add_table(1, 3, 0, 0, 90, 90).table
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 0).text, table.cell(0, 2).text = "closed", "30"
    hidden.shapes.title.text = "secret"
    hidden.element.set("show", "0")
    deck.save(file := tmp_path / "a.pptx")
    assert lines_of(file) == ["~~40~~ 10^(6)", "closed | [merged with left] | 30", "[hidden, left out]"]


@pytest.mark.parametrize("text", ["The fee is £40 – or €45 – at the café.\n", RULE["zh"], "£40 at the café… "])
@pytest.mark.parametrize("times", [1, 6, 3000])
def test_a_stray_byte_garbles_nothing(tmp_path, text, times):
    (tmp_path / "a.md").write_bytes(text.encode() * times + b"it\x92s due")
    with pytest.raises(WayfinderError, match="encoding"):
        handed_over(tmp_path / "a.md")
    assert f"1\t{text.strip()[:20]}" in ProjectFiles(tmp_path, Redactor()).read_file("a.md", 1)


def test_an_empty_file_is_text(tmp_path):
    (tmp_path / "a.md").touch()
    assert handed_over(tmp_path / "a.md") == [""]


def test_a_windows_1252_file_is_read(tmp_path):
    text = "The café opens at nine. Members pay £40 a year, and it’s due in March. We don’t take cheques.\n"
    (tmp_path / "a.md").write_bytes(text.encode("cp1252"))
    assert handed_over(tmp_path / "a.md") == [text]


def test_a_pdf_shows_what_is_struck_and_what_is_a_power(tmp_path):
    drawn = (
        b"BT /F 10 Tf 50 700 Td (Rent 4045 for 10) Tj /F 7 Tf 4 Ts (6) Tj /F 10 Tf 0 Ts ( seeds) Tj ET "
        b"80 702.5 12 0.6 re f 50 698.5 24 0.6 re f"
    )
    font = b"<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Courier >> >> >>"
    (tmp_path / "a.pdf").write_bytes(
        b"%PDF-1.4\n1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj\n2 0 obj << /Kids [3 0 R] /Count 1 >> endobj\n"
        b"3 0 obj << /Type /Page /Parent 2 0 R /Contents 4 0 R /Resources " + font + b" >> endobj\n"
        b"4 0 obj << >> stream\n" + drawn + b"\nendstream endobj\ntrailer << /Root 1 0 R >>"
    )
    assert read_document(tmp_path / "a.pdf") == [["page 1", "Rent ~~40~~45 for 10^(6) seeds"]]
