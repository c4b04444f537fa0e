"""Collects the licences of everything that a package carries."""

import json
import shutil
from pathlib import Path
from typing import Any

from bundle import TOOLCHAIN

PREAMBLE = """\
Latte is under the Apache License 2.0: see LICENSE. This package also carries the software below,
whose licences are in the folders beside this file. The shared libraries are conda-forge's builds
of these versions, with only their names and paths changed, and may be replaced.

"""
# Its source comes without a licence file; each of its files says this.
BORINGSSL = (
    "boringssl: Apache-2.0, as in LICENSE. Copyright the BoringSSL Authors, the OpenSSL Project"
    " Authors, the fiat-crypto authors and others.\n"
)


def packages(environment: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_text()) for path in sorted(environment.glob("conda-meta/*.json"))]


def licence_files(environment: Path, package: dict[str, Any]) -> list[Path]:
    unpacked = Path(package["extracted_package_dir"])
    if not unpacked.is_dir():
        raise SystemExit(f"{unpacked} is gone; delete {environment}.done to install it again")
    installed = [environment / name for name in package["files"] if "share/licenses/" in name]
    return [path for path in [*unpacked.glob("info/licenses/**/*"), *installed] if path.is_file()]


def copy_package(environment: Path, package: dict[str, Any], folder: Path) -> str:
    files = licence_files(environment, package)
    # SQLite is in the public domain.
    if not files and package["license"] != "blessing":
        raise SystemExit(f"{package['name']} has no licence file")
    for number, file in enumerate(files):
        target = folder / package["name"] / file.name
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(
            file, target.with_name(f"{number}-{file.name}") if target.exists() else target
        )
    return f"{package['name']} {package['version']}: {package['license']}\n"


def write_licences(folder: Path, own: Path, libraries: list[str], compiled_in: list[str]) -> None:
    """`libraries` are sonames; `compiled_in` are ENVIRONMENT/PACKAGE."""
    folder.mkdir(parents=True)
    shutil.copyfile(own, folder / "LICENSE")
    unclaimed = {f"lib/{(TOOLCHAIN / 'lib' / name).resolve().name}" for name in libraries}
    lines = [BORINGSSL]
    for name in {TOOLCHAIN.name, *(each.partition("/")[0] for each in compiled_in)}:
        environment = TOOLCHAIN.parent / name
        for package in packages(environment):
            if f"{environment.name}/{package['name']}" in compiled_in or unclaimed & {
                *package["files"]
            }:
                unclaimed -= {*package["files"]}
                lines.append(copy_package(environment, package, folder))
    if unclaimed:
        raise SystemExit(f"no package owns {sorted(unclaimed)}")
    (folder / "THIRD_PARTY").write_text(PREAMBLE + "".join(sorted(lines)))
