"""The search for themes, small ones included, from which `TopicModel` starts.

`search.find_themes` runs the stages in order, and `tuning` holds their tuned values.
"""
