"""The options by which a language model writes the topics' names."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from topicsieve.cli.options import option
from topicsieve.errors import InputError

if TYPE_CHECKING:
    from topicsieve import Analysis


@dataclass(frozen=True)
class NameOptions:
    """Names from a language model."""

    name_with: Annotated[
        str | None,
        option(
            "URL",
            "Send top words and masked excerpts to this OpenAI-compatible endpoint, which writes "
            "names and descriptions. Any key is read from TOPICSIEVE_API_KEY.",
        ),
    ] = None
    name_model: Annotated[str | None, option("NAME", "The model at that endpoint.")] = None

    def check(self, *, has_topics: bool = True) -> None:
        """Refuse a bad address, or one option without the other, before any long work."""
        if self.name_with is not None and not has_topics:
            raise InputError("A classifier's labels are its names; leave out --name-with.")
        if self.name_with is not None:
            from topicsieve.naming.endpoint import Endpoint

            Endpoint(self.name_with, self.name_model)
        elif self.name_model is not None:
            raise InputError("--name-model needs the endpoint's address; add --name-with URL.")

    def write(self, analysis: "Analysis") -> "Analysis":
        """Return the analysis with the endpoint's names, or itself if none was written."""
        assert self.name_with is not None
        return analysis.write_names(self.name_with, model=self.name_model)
