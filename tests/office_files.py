"""Small Word, OpenDocument, PDF and mail files."""

import io
import zipfile
from email.message import EmailMessage

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def packed(parts):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


def docx(text, body="", prolog=""):
    paragraph = f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"
    document = f'<w:document xmlns:w="{WORD}"><w:body>{paragraph}{body}</w:body></w:document>'
    return packed({"word/document.xml": prolog + document})


def odt(text):
    return packed({"content.xml": f'<o:d xmlns:o="o" xmlns:t="t"><t:p>{text}</t:p></o:d>'})


def pdf(*lines):
    """A page with these lines in Helvetica."""
    drawn = "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        f"/Resources<</Font<</F {font}>>>>>>",
        f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream",
    ]
    body, index = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + index + end).encode("cp1252")


def eml(body, subject="Parcel", attachment=None, **content):
    message = EmailMessage()
    message["From"], message["To"] = '"Müller, A" <a@example.org>', "help@example.org"
    message["Date"], message["Subject"] = "Tue, 05 Mar 2024 23:30:00 +0100", subject
    message.set_content(body, **content)
    if attachment:
        message.add_attachment(attachment, filename="log.txt")
    return bytes(message)


def mbox(messages):
    return b"".join(b"From a@example.org Tue Mar  5 23:30:00 2024\n" + m + b"\n" for m in messages)
