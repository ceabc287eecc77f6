"""Run every exported graph, and teach-then-localize, on emulated Pi 4 and Pi 5 processors.

    .venv/bin/python scripts/emulated_pi.py FOLDER

It needs Debian 12 on x86-64, micromamba and the `dev` extra, but not root. FOLDER receives qemu,
conda-forge's aarch64 Python and edgecl's core install, from wheels alone. The exit status says
whether the results agree with this machine's. Emulation shows nothing about speed.
"""

import argparse
import getpass
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pi_workload import ADDED, KNOWN, MODEL

import edgecl
from edgecl.spatial.directions import angle_deg, to_vector

REPOSITORY = Path(__file__).resolve().parents[1]
WORKLOAD = REPOSITORY / "scripts" / "pi_workload.py"
PYTHON = (REPOSITORY / ".python-version").read_text().strip()
GLIBC_MINOR = 36  # that of Debian 12, and of the Pi OS that is built on it
ARMV8 = "fp asimd evtstrm crc32 cpuid"
# Each processor's part number and features, as /proc/cpuinfo gives them.
PROCESSORS = {
    "cortex-a72": ("0xd08", ARMV8),
    "cortex-a76": ("0xd0b", f"{ARMV8} atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp"),
}
# Sums taken in another order differ in float, and can then round to another step in int8. Every
# classifier does round: even a float file's embedding and head are in 8 bits.
FLOAT_TOLERANCE, INT8_TOLERANCE = 1e-3, 0.02
CLASSIFIERS = ("clip", "streaming")
TIME_TOLERANCE_S, ANGLE_TOLERANCE_DEG = 0.21, 2.0


def unpack_debian(target: Path, architecture: str, request: list[str]) -> None:
    """Unpack what `apt-get REQUEST` fetches, with private state so that the host is untouched."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "status").touch()
        Path(folder, "partial").mkdir()
        settings = {
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "APT::Sandbox::User": getpass.getuser(),
            "Debug::NoLocking": "true",
            "Dir::Cache": folder,
            "Dir::Cache::Archives": folder,
            "Dir::State::Lists": folder,
            "Dir::State::Status": f"{folder}/status",
        }
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
        for command in (["update"], request):
            subprocess.run([*apt, *command], cwd=folder, check=True)
        for package in Path(folder).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, target], check=True)


def set_up(folder: Path) -> None:
    """Fetch the emulator and the system once, and install this checkout afresh."""
    if not (folder / "ready").exists():
        unpack_debian(folder / "qemu", "amd64", ["download", "qemu-user-static"])
        request = ["install", "--download-only", "--no-install-recommends"]
        unpack_debian(folder / "system", "arm64", [*request, "libstdc++6"])
        create = ["micromamba", "create", "--yes", "--quiet", "--platform=linux-aarch64"]
        create += ["--no-pyc", "--override-channels", "--channel=conda-forge"]
        subprocess.run([*create, f"--prefix={folder / 'python'}", f"python={PYTHON}"], check=True)
        (folder / "ready").touch()
    shutil.rmtree(folder / "packages", ignore_errors=True)
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, GLIBC_MINOR + 1))]
    pip = [sys.executable, "-m", "pip", "--quiet"]
    with tempfile.TemporaryDirectory() as wheels:
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", wheels, REPOSITORY], check=True)
        install = ["install", "--only-binary=:all:", f"--python-version={PYTHON}"]
        install += [f"--target={folder / 'packages'}", *(f"--platform={t}_aarch64" for t in tags)]
        subprocess.run([*pip, *install, *Path(wheels).glob("*.whl")], check=True)
    print("The core install resolves for aarch64 from wheels alone.", flush=True)


def emulated_python(folder: Path, processor: str) -> list[str]:
    """Return the command. qemu looks for files under `system` first, and /proc/cpuinfo is one.

    ONNX Runtime chooses its kernels by that file, and crashes on an x86 one.
    """
    system, (part, features) = folder / "system", PROCESSORS[processor]
    core = {"Features": features, "CPU implementer": "0x41", "CPU architecture": "8"}
    core |= {"CPU variant": "0x0", "CPU part": part, "CPU revision": "3"}
    lines = "".join(f"{name}\t: {value}\n" for name, value in core.items())
    (system / "proc").mkdir(exist_ok=True)
    cores = [f"processor\t: {number}\n{lines}\n" for number in range(os.cpu_count() or 1)]
    (system / "proc" / "cpuinfo").write_text("".join(cores))
    return [
        *("env", "-i", "OPENBLAS_NUM_THREADS=1", f"PYTHONPATH={folder / 'packages'}"),
        *(f"{folder}/qemu/usr/bin/qemu-aarch64-static", "-cpu", processor, "-L", str(system)),
        *(f"{folder}/python/bin/python{PYTHON}", "-S"),
    ]


def export_graphs(folder: Path) -> None:
    """Export each kind of file. The CRNN has random weights, which exercise it as well as any."""
    import torch

    from edgecl.backprop.crnn import Crnn
    from edgecl.backprop.crnn_graph import crnn_graph
    from edgecl.evaluation.protocols.speed import teach_synthetic

    model = folder / MODEL
    teach_synthetic(model, KNOWN)
    for kind in CLASSIFIERS:
        for numbers in ("float", "int8"):
            path = folder / f"{kind}-{numbers}.onnx"
            edgecl.export(path, model=model, streaming=kind == "streaming", int8=numbers == "int8")
    torch.manual_seed(0)
    (folder / "crnn-float.onnx").write_bytes(crnn_graph(Crnn(KNOWN).eval()))


def compare(ours: dict[str, Any], theirs: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    """Yield each finding, and whether it is an agreement."""
    yield f"ran as {theirs['machine']}", theirs["machine"] == "aarch64"
    for name, values in ours["arrays"].items():
        difference = np.abs(np.subtract(values, theirs["arrays"][name])).max()
        tolerance = INT8_TOLERANCE if name.startswith(CLASSIFIERS) else FLOAT_TOLERANCE
        yield f"{name}: largest difference {difference:.1e}", difference <= tolerance
    labels = [[event["label"] for event in result["events"]] for result in (ours, theirs)]
    same = labels[0] == labels[1] and set(ADDED) <= set(labels[1])
    yield f"teach, then localize: {labels[1]} against {labels[0]}", same
    if same:
        times_s, azimuths, elevations = (
            np.array([[event[key] for event in result["events"]] for result in (ours, theirs)])
            for key in ("time", "azimuth", "elevation")
        )
        late_s = np.ptp(times_s, axis=0).max()
        off_deg = angle_deg(*to_vector(azimuths, elevations)).max()
        close = late_s <= TIME_TOLERANCE_S and off_deg <= ANGLE_TOLERANCE_DEG
        yield f"those events end within {late_s:.1f} s and {off_deg:.1f}°", bool(close)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=PROCESSORS, default=PROCESSORS)
    options = parser.parse_args()
    folder = options.folder.resolve() / "emulated-pi"
    folder.mkdir(parents=True, exist_ok=True)
    set_up(folder)
    agreed = True
    with tempfile.TemporaryDirectory() as graphs:
        export_graphs(Path(graphs))
        ours = json.loads(subprocess.check_output([sys.executable, WORKLOAD, graphs]))
        for processor in options.only:
            print(f"Emulating {processor}...", file=sys.stderr, flush=True)
            command = [*emulated_python(folder, processor), str(WORKLOAD), graphs]
            for finding, agrees in compare(ours, json.loads(subprocess.check_output(command))):
                print(f"{processor}  {'ok    ' if agrees else 'FAILED'}  {finding}", flush=True)
                agreed &= bool(agrees)
    sys.exit(0 if agreed else 1)


if __name__ == "__main__":
    main()
