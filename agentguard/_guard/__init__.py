"""Where the parts meet: the list of built-in checks, and the public `Guard`, `Session` and `Run`."""
