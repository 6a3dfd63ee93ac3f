"""Telling a file's format from its name and its start, and refusing by name what is not read."""

import json
import re
import zipfile
from codecs import BOM_UTF8
from contextlib import suppress

from topicsieve.errors import InputError
from topicsieve.readers.delimited import is_delimited
from topicsieve.readers.files import LONGEST_CELL, InputFile, suffixes
from topicsieve.readers.formats import BY_SUFFIX, FORMATS
from topicsieve.readers.parsers.chats import stamped_format

# A block of header lines that has a sender, and a date, a subject or an id.
_HEADER_LINES = rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?"
_MAIL = re.compile(
    rb"(?i)(?=%bFrom:.*@)(?=%b(?:Date|Subject|Message-ID):)" % (_HEADER_LINES, _HEADER_LINES)
)

# A declaration, or an element that opens on a line of its own, unless the file is HTML.
_XML = rb"(?si)(?!.*<(?:html|td|p|div)\b)(?:<\?xml|<\w[^<>]*>\s*\n\s*<\w)"
# What is not read: its name, its suffixes, its first bytes, and the way out.
_NOT_READ = [
    ("an old Word file", ".doc .dot", None, "Save it as docx."),
    ("an RTF file", ".rtf", rb"\{\\rtf", "Save it as docx."),
    ("a presentation", ".ppt .pptx .odp .key", None, "Save it as PDF."),
    ("an Apple or e-book document", ".pages .numbers .epub", None, "Export it as docx or xlsx."),
    ("an Outlook file", ".msg .pst .ost .olm", rb"!BDN", "Export the mail as mbox, eml or CSV."),
    ("mail saved as text", "", rb"From:\t.*\nSent:\t", "Export the mail as mbox, eml or CSV."),
    ("an Apple Mail file", ".emlx", None, "Export the mailbox as mbox."),
    ("an SPSS file", ".sav .zsav .por", rb"\$FL[23]@", "Save it as CSV."),
    ("a Stata, SAS or R file", ".dta .sas7bdat .xpt .rds .rdata .rda", None, "Save it as CSV."),
    ("a database", ".db .sqlite .mdb .accdb .dbf .sql", rb"SQLite format", "Export it as CSV."),
    ("an Arrow or pickle file", ".arrow .feather .pkl .pickle", rb"ARROW1", "Save it as Parquet."),
    ("an archive", ".tar .tgz .7z .rar .zst", rb"(?s)\x28\xb5\x2f\xfd|.{257}ustar", "Unpack it."),
    ("a picture", ".png .jpg .jpeg .gif .webp .tif .tiff .heic", rb"\x89PNG|\xff\xd8\xff", ""),
    ("a recording", ".mp3 .mp4 .m4a .wav .opus .ogg .mov", None, ""),
    ("a file of subtitles", ".vtt .srt", rb"WEBVTT|1\s+\d\d:\d\d:\d\d,\d+ -->", "Save it as text."),
    ("a calendar or address book", ".ics .vcf", rb"BEGIN:V(?:CAL|CARD)", "Export it as CSV."),
    (
        "an EndNote or RefWorks export",
        ".enl .enlx",
        rb"%0 \w|RT [A-Z].*\n(?:SR|ID|A1|T1) |Reference Type: .*\n(?:Record Number|Author):",
        "Export it as RIS.",
    ),
    ("Ovid's plain text", "", rb"(?:.*\n){0,60}?<1>\n(?!TY  -)[A-Z]", "Export it as RIS."),
    ("Scopus's plain text", "", rb"Scopus\s+EXPORT DATE:.*+\s++(?!@)", "Export it as RIS or CSV."),
    (
        "PubMed's abstract text or summary",
        "",
        rb"1[.:] (?=(?:.*\n){0,5}?.*\. \d{4}\b)(?s:.*?)\bPMID: \d|1\. .+\. \d{4}.*\sdoi:\s10\.",
        "Export it as PubMed.",
    ),
    ("a LINE chat", "", rb"\[LINE\]", "Save the messages as CSV."),
    ("a KakaoTalk chat", "", "[^\n]*카카오톡 대화\n".encode(), "Save the messages as CSV."),
    (
        "a Teams or Discord chat as text",
        "",
        rb"={20,}\nGuild: |(?:\[[\d/.,: -]{4,22}(?:[AP]M)?\] [^\n:]{1,50}\n(?:(?!\[).*\n)+){3}",
        "Export it as JSON, or save the messages as CSV.",
    ),
    (
        "a Telegram chat as HTML",
        "",
        rb'(?s)<!DOCTYPE html>.{0,2000}<div class="page_wrap">.*class="message default',
        "Export it as JSON.",
    ),
    ("a web archive", ".mht .mhtml", rb"MIME-Version.*\nX-Document-Type", "Save it as xlsx."),
    ("an XML file", ".xml .fods", _XML, "Save the table as xlsx or CSV."),
    ("a YAML or ARFF file", ".yaml .yml .arff", None, "Save it as CSV or JSON."),
]

# The bytes or characters in which a signature is sought, and the lines that tell count formats.
_START_SIZE = 2**16
_SNIFFED_LINES = 20
_UCI = re.compile(r"(\s*\d+\s*\n){3}\s*\d+\s+\d+\s+\S+\s*")
_LDAC = re.compile(r"\d+( \d+:\S+)*")
_WEIGHTED = re.compile(r"\S+( [^\s:]+:[\d.]+)+")
_MODALITY = re.compile(r"[^\s|,;]+\s(?:[^|]*\s)?\|+[@\w]")
_JSON = re.compile(r'\[\s*(\{|$)|\{\s*("|$)')


class NotRead(InputError):
    """The file is of a kind that is known, and is not read."""


def detect_format(file: InputFile) -> str:
    """Return the file's format, or raise `NotRead`."""
    return marked_format(file) or _format_by_lines(file)


def marked_format(file: InputFile) -> str | None:
    """Return the format that the file's suffix or signature shows, or None if neither does."""
    suffix = next((one for one in reversed(suffixes(file.path)) if one != ".txt"), "")
    magic = re.sub(rb"\r\n?", b"\n", file.head(_START_SIZE).removeprefix(BOM_UTF8))
    _refuse_by_name(file, magic)
    by_suffix = BY_SUFFIX.get(suffix)
    if by_suffix and FORMATS[by_suffix].binary:
        if suffixes(file.path)[-1] == suffix:
            return by_suffix
        by_suffix = None  # Such as the text that was taken out of a.pdf, in a.pdf.txt.
    for form, one in FORMATS.items():
        if one.binary and one.signature and re.match(one.signature.encode(), magic):
            return "word" if form == "excel" and _is_word_file(file) else form
    if not by_suffix and _MAIL.match(magic):
        return "eml"
    with file.text() as stream:
        start = stream.read(_START_SIZE).lstrip()
    _refuse_by_name(file, start.encode(errors="replace"))  # Now also in UTF-16, or below a gap.
    # Several pages in one file are its cells or lines. A table's cell may well hold BibTeX.
    in_cells = {"html": start.count("<html") > 1, "bibtex": by_suffix == "csv"}
    for form, one in FORMATS.items():
        may_match = one.signature and not one.binary and not in_cells.get(form)
        if may_match and re.match(one.signature, start):
            return form
    if by_suffix in ("json", "jsonl") or (not by_suffix and _JSON.match(start.partition("\n")[0])):
        return _json_format(file, start, by_line=by_suffix == "jsonl")
    if suffix in (".xls", ".xlsx") and start.startswith("<"):
        return "html"
    return by_suffix or stamped_format(start)


def _refuse_by_name(file: InputFile, magic: bytes) -> None:
    suffix = "".join(suffixes(file.path)[-1:])
    for kind, known_suffixes, signature, way_out in _NOT_READ:
        if suffix in known_suffixes.split() or (signature and re.match(signature, magic)):
            advice = way_out or "docs/input.md lists the formats."
            raise NotRead(f"{file.name} is {kind}, which is not read. {advice}")


def _is_word_file(file: InputFile) -> bool:
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), file.binary() as stream:
        return stream.seekable() and "word/document.xml" in zipfile.ZipFile(stream).namelist()
    return False


def _json_format(file: InputFile, start: str, *, by_line: bool) -> str:
    """Tell one value from a value on each line, and a chat from any other value."""
    lines = file.first_lines(2)
    first = lines[0].strip()
    if len(lines) == 1 or len(lines[0]) == LONGEST_CELL:
        is_one_value = not by_line or re.match(r"\[\s*\{", first) is not None
    else:
        try:
            json.loads(first, strict=False)
            is_one_value = False
        except (ValueError, RecursionError):
            is_one_value = first.startswith("[") or first == "{" or not by_line
    if not is_one_value:
        return "jsonl"
    for form, one in FORMATS.items():
        if one.json_keys and all(re.search(key, start) for key in one.json_keys):
            return form
    return "json"


def _format_by_lines(file: InputFile) -> str:
    lines = file.first_lines(_SNIFFED_LINES)
    data = [line for line in lines if not line.startswith("%")]
    if file.path.name.startswith("docword") or _UCI.fullmatch("".join(data[:4])):
        return "uci"
    # Most lines decide, or a malformed one would change the format and never be reported.
    starts = [" ".join(line.split(None, 50)[:50]) for line in lines]
    half = len(lines) / 2
    if sum(map(bool, map(_LDAC.fullmatch, starts))) >= half and any(":" in one for one in lines):
        return "ldac"
    n_weighted = sum(map(bool, map(_WEIGHTED.fullmatch, starts)))
    if max(n_weighted, sum(map(bool, map(_MODALITY.match, lines)))) >= half:
        return "vw"
    options = file.options
    names_columns = options.text not in (None, "text") or options.id_column is not None
    is_table = names_columns or options.header_row is not None or is_delimited(file)
    return "csv" if is_table else "lines"
