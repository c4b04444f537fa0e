"""Installs a lock file's packages with py-rattler, on machines that have no micromamba."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


def match_spec(line: str) -> str:
    package, sha256 = line.split()
    name, version, build = package.split("=")
    return f"{name} =={version} {build}[sha256={sha256}]"


async def main(lock: Path, prefix: Path, cache: Path) -> None:
    records = await solve(
        ["conda-forge"],
        [match_spec(line) for line in lock.read_text().splitlines()],
        gateway=Gateway(cache_dir=cache / "repodata"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(
        records, target_prefix=prefix, cache_dir=cache / "pkgs", show_progress=sys.stderr.isatty()
    )


if __name__ == "__main__":
    asyncio.run(main(*map(Path, sys.argv[1:])))
    # py-rattler's threads can crash Python's own shutdown, after the work is done.
    os._exit(0)
