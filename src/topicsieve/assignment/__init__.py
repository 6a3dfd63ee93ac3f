"""Documents with their topics under one model, from which every table and edit is made."""
