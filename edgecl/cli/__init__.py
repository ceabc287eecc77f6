"""The `edgecl` command. It parses and prints; the work is done in the layers below."""
