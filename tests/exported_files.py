"""Small exports of reference managers and chat apps."""

RIS = """Provider: A library

TY  - JOUR
T1  - Finding rare topics
AU  - Müller, A
AU  - Lee, B
PY  - 2021/03/05/
AB  - They are 50% smaller
than the others.
KW  - topics
text mining
DO  - https://doi.org/10.1000/x1
ZZ  - unknown
ER  - 

TY  - BOOK
TI  - No abstract
ER  -
"""  # noqa: W291
WEB_OF_SCIENCE = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Müller, A
   Lee, B
TI Finding rare
   topics
DE topics; text
   mining
AB They are 50% smaller than the others.
CR Other A, 1999, J THINGS
   Other B, 2000, J THINGS
PY 2021
DI 10.1000/x1
UT WOS:1
ER

PT B
TI No abstract
UT WOS:2
ER

EF"""
PUBMED = """PMID- 1
DP  - 2021 Mar 5
TI  - Finding rare
      topics
AID - S01 [pii]
AID - 10.1000/x1 [doi]
AB  - They are 50% smaller
      than the others.
FAU - Müller, A
AU  - Müller A
FAU - Lee, B
OT  - topics
OT  - text mining

PMID- 2
TI  - No abstract
"""
BIBTEX = r"""% Encoding: UTF-8
@string{j = "A Journal"}
@Article{a,
  Title = {Finding {r}are \emph{topics}},
  author = {M{\"u}ller, A and
     Lee, B},
  abstract = {They are 50\% smaller
     than the others.},
  journal = j, year = 2021, doi = {10.1000/x1}, keywords = {topics; text mining},
}
@book{b, title = "No abstract", note = {x}, note = {y}}
"""
REFERENCES = {"ris": RIS, "wos": WEB_OF_SCIENCE, "pubmed": PUBMED, "bibtex": BIBTEX}

TELEGRAM = {
    "name": "help",
    "messages": [
        {"type": "service", "date": "2024-03-05T09:00:00", "actor_id": "user1", "text": ""},
        {"date": "2024-03-05T10:00:00", "from": "A", "text": ["Très ", {"text": "cher"}]},
    ],
}
CHATS = [
    TELEGRAM,
    {"about": "Here is the data you requested.", "chats": {"list": [TELEGRAM]}},
    {
        "guild": {},
        "channel": {"name": "help"},
        "messages": [
            {"type": kind, "timestamp": "2024-03-05T10:00:00.5+00:00", "author": {"name": "A"}}
            | {"content": "Très cher"}
            for kind in ("GuildMemberJoin", "Default")
        ],
    },
    {
        "participants": [{"name": "A"}],
        "messages": [
            {"sender_name": "A", "timestamp_ms": 1709632800000, "content": "TrÃ¨s cher"},
            {"sender_name": "A", "timestamp_ms": 1709632700000, "photos": []},
        ],
        "title": "help",
    },
]

GRAPH = [
    {"messageType": kind, "createdDateTime": "2024-03-05T10:00:00.5Z", "from": sender}
    | {"body": {"contentType": "html", "content": '<p><at id="0">B</at>&nbsp;Très cher</p>'}}
    for kind, sender in [("unknownFutureValue", None), ("message", {"user": {"displayName": "A"}})]
]
SKYPE = [
    {"displayName": "A", "originalarrivaltime": "2024-03-05T10:00:00.5Z", "messagetype": kind}
    | {"content": "<quote>Why?</quote>Très <b>cher</b>"}
    for kind in ("Event/Call", "RichText")
]
