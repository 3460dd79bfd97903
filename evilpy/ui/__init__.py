"""The command line, the shell and the magics.

Each of those three reads a line into a verb (verbs/) and runs it on a Session. A verb gives plain data, views/ composes
that into a document, and terminal.py or html.py draws the document.
"""
