"""The options by which a language model writes the topics' names."""

from collections.abc import Callable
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

    def applied(self, analysis: "Analysis", step: Callable[[str], None]) -> "Analysis":
        """Return the analysis with the endpoint's names, if one was named."""
        if self.name_with is None:
            return analysis
        step("Asking for names")
        return analysis.write_names(self.name_with, model=self.name_model)

    def renamed(self, analysis: "Analysis") -> "Analysis":
        """Return the same for a command that has no other work, and so fails if it gets no name."""
        if (named := self.applied(analysis, lambda step: None)) is analysis:
            raise InputError("No name was written, so nothing has changed.")
        return named
