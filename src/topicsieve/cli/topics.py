"""The command that lists a saved model's topics."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from topicsieve.cli.options import Model
from topicsieve.cli.summaries import show_short_list, show_subtopics, show_topics
from topicsieve.cli.terminal import say
from topicsieve.errors import InputError

if TYPE_CHECKING:
    from topicsieve.storage.listing import Listing


def topics(
    model: Model,
    subtopics: Annotated[
        bool, Option("--subtopics", help="List every subtopic, and not only the rare ones.")
    ] = False,
) -> None:
    """List a saved model's topics, and the edits made to it."""
    from topicsieve.tables.quoting import mask_columns, mask_list

    listing = _listing(model)
    if subtopics and listing.subtopics is None:
        raise InputError("Only the default model has subtopics; fit again without --model.")
    show_topics(mask_columns(listing.topics, "name", "category", "description", "label", "words"))
    if listing.subtopics is not None:
        table = mask_columns(listing.subtopics, "name", "words")
        if subtopics:
            show_subtopics(table.sort("topic", maintain_order=True))
        else:
            show_short_list(table, above_chance=listing.above_chance)
    for number, (note, *steps) in enumerate(listing.edits, 1):
        say(f"Edit {number}: {mask_list(note)}")
        for step in steps:
            say(f"  {mask_list(step)}")


def _listing(path: Path) -> "Listing":
    """Read the listing in a model's file or, failing that, load the model."""
    from topicsieve.storage.listing import MODEL, read_listing
    from topicsieve.storage.swap import has_unfinished_swap

    file = path / MODEL if path.is_dir() else path
    if not has_unfinished_swap(file.parent) and (listing := read_listing(file)):
        return listing

    from topicsieve.analysis.folder import open_model
    from topicsieve.models.listing import listing_of

    return listing_of(open_model(path))
