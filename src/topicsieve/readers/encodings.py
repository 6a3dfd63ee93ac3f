"""Guessing the encoding of bytes that do not state it. The sandbox uses this too."""

# What spreadsheets and editors save. The rest of chardet's list only adds wrong guesses.
_ENCODINGS = """
    ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254
    cp1255 cp1256 cp1257 cp1258 cp874 cp932 cp949 gb18030 big5 euc-jp koi8-r cp866 mac-roman
"""
# chardet's answer decodes all the bytes that it examines. More would take more memory.
EXAMINED = 64 * 2**20


def guess_encoding(content: bytes) -> str | None:
    """Return chardet's guess, or None for bytes that are no text. ASCII may go on as UTF-8."""
    import chardet

    found = chardet.detect(
        content.replace(b"\x1b[", b"  "),  # It takes a terminal's colours for binary data.
        max_bytes=EXAMINED,
        include_encodings=_ENCODINGS.split(),
        no_match_encoding=None,
    )["encoding"]
    return "utf-8" if found == "ascii" else found
