import pytest

from topicsieve import TextPipeline


@pytest.fixture
def terms():
    """Return the function that lists a text's terms, under rules learnt from that text."""

    def of_text(text, language="en", **settings):
        return TextPipeline(language=language, **settings).fit_rules([text]).terms(text)

    return of_text
