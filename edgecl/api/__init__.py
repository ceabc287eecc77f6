"""The commands as Python functions, exported from the top of the package."""
