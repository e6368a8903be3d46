"""washa on your own recordings. A method's name picks its stages here, and goes no further down.

The public names are gathered in `washa` itself.
"""
