"""One folder for each subject, with its reader, its evidence, its checks and its `catalog.yaml`."""
