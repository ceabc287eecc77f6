"""Rebuild the seed that every model starts from, out of procedural sounds alone.

    python scripts/build_seed.py [OUT]

It takes about ten minutes. Without OUT, it replaces the seed in the package.
"""

import argparse
from pathlib import Path

from edgecl.model.file import SEED, write_model
from edgecl.model.settings import Settings
from edgecl.teaching.seeding import SeedPlan, build_seed

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("out", type=Path, nargs="?", default=SEED)
    out = parser.parse_args().out
    write_model(build_seed(Settings(), SeedPlan()), out)
    out.chmod(0o644)
