"""What a saved model keeps of its tables, so that its topics can be listed at once."""

from typing import Any

from topicsieve.storage.listing import Listing


def listing_of(model: Any) -> Listing:
    """Return the listing of a fitted `TopicEstimator`, edited or not."""
    steps = [(edit, *getattr(edit, "steps", ())) for edit in model.edits_]
    return Listing(
        model.topics(),
        model.subtopics() if model.has_subtopics else None,
        getattr(model.unedited, "above_chance_", True),
        [[step.note for step in edit] for edit in steps],
    )
