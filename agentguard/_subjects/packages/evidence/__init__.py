"""Evidence on packages. Nothing here judges, and nothing runs a package's code.

`evidence` holds the plain data that checks read, and is quick to import. `gather` collects it.
"""
