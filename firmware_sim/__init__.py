"""A desktop simulator that runs the real edgecl runtime on a virtual device."""
