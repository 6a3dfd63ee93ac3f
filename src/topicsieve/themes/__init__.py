"""The search for themes, small ones included, that `TopicModel` starts from.

`search.find_themes` runs the steps; each other module is one of them.
"""
