#!/usr/bin/env python3
"""Builds braid for this machine as an archive, a Python wheel and an MCP bundle.

It needs Rust, a C compiler, Python 3.11 or later, and Node 20 or later. It fetches maturin and
mcpb into its own folder.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
import venv
import zipfile
from pathlib import Path

MATURIN = "maturin==1.17.1"
ZIG = "ziglang==0.15.2"

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent
IS_WINDOWS = sys.platform == "win32"
BINARY_NAME = "braid.exe" if IS_WINDOWS else "braid"
PYTHON_TOOLS = HERE / ".venv" / ("Scripts" if IS_WINDOWS else "bin")
MCPB = HERE / "node_modules/@anthropic-ai/mcpb/dist/cli/cli.js"


def main() -> None:
    """Builds the wheel, and then packs the binary from that wheel in the other two forms."""
    options = parse_options()
    install_tools(with_zig=options.portable)

    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        wheel = build_wheel(scratch, options.binary, options.portable)
        binary = extract_binary(wheel, scratch)

        # The wheel's platform tag says which systems can run the binary, so all three carry it.
        platform = wheel.stem.split("-")[-1].split(".")[0]
        name = f"braid-{version()}-{platform}"
        packages = [
            wheel,
            build_archive(binary, scratch, name),
            build_bundle(binary, scratch, name),
        ]

        options.out.mkdir(parents=True, exist_ok=True)
        for package in packages:
            print(shutil.copy(package, options.out))


def parse_options() -> argparse.Namespace:
    """Reads the command line, and exits if it asks for what this machine cannot do."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=REPOSITORY / "dist", help="where the packages go; default dist"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--portable", action="store_true", help="on Linux, link with Zig to run on glibc 2.17"
    )
    source.add_argument(
        "--binary", type=Path, help="package this binary and compile nothing; not on Windows"
    )
    options = parser.parse_args()

    if options.portable and sys.platform != "linux":
        parser.error("--portable is only for Linux")
    if options.binary and IS_WINDOWS:
        parser.error("--binary does not work on Windows")
    if options.binary and not options.binary.is_file():
        parser.error(f"{options.binary} is not a file")
    for program in ["cargo", "node", "npm"]:
        if not shutil.which(program):
            parser.error(f"{program} is not on PATH; install Rust and Node")
    return options


def run(*command: str | Path, folder: Path = HERE, variables: dict[str, str] | None = None) -> None:
    """Runs a tool. Its output goes to stderr, so stdout lists only the packages."""
    # maturin looks for Zig through the first Python on PATH.
    search_path = f"{PYTHON_TOOLS}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": search_path, **(variables or {})}

    # On Windows `npm` is a `.cmd` file, which only a search of PATH finds.
    program = shutil.which(str(command[0]), path=search_path) or command[0]
    result = subprocess.run([program, *command[1:]], cwd=folder, env=environment, stdout=sys.stderr)
    if result.returncode != 0:
        sys.exit(f"error: {shlex.join(map(str, command))} failed")


def install_tools(with_zig: bool) -> None:
    """Installs the pinned maturin and mcpb, and Zig if it is wanted."""
    if not shutil.which("pip", path=PYTHON_TOOLS):
        venv.create(PYTHON_TOOLS.parent, with_pip=True)
    tools = [MATURIN, ZIG] if with_zig else [MATURIN]
    run(PYTHON_TOOLS / "pip", "install", "--quiet", "--disable-pip-version-check", *tools)
    run(
        "npm",
        "ci",
        "--loglevel=error",
        "--prefer-offline",
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
    )


def version() -> str:
    """The version in Cargo.toml."""
    manifest = tomllib.loads((REPOSITORY / "Cargo.toml").read_text(encoding="utf-8"))
    return str(manifest["workspace"]["package"]["version"])


def build_wheel(scratch: Path, binary: Path | None, portable: bool) -> Path:
    """Has maturin compile braid, or take `binary`, and tag the wheel by what that links to."""
    command: list[str | Path] = ["maturin", "build", "--release", "--locked", "--out", scratch]
    variables = {}
    if portable:
        command += ["--zig", "--compatibility", "manylinux2014"]
    if binary:
        # maturin moves the file that it is told of, so it gets a copy.
        copy = shutil.copy(binary, scratch / BINARY_NAME)
        command += ["--target-dir", scratch / "target"]
        variables = {"CARGO": str(HERE / "prebuilt_cargo.py"), "BRAID_PREBUILT": str(copy)}

    run(*command, folder=REPOSITORY, variables=variables)
    return next(scratch.glob("*.whl"))


def extract_binary(wheel: Path, scratch: Path) -> Path:
    """Unpacks the binary from the wheel."""
    with zipfile.ZipFile(wheel) as archive:
        [member] = [name for name in archive.namelist() if name.endswith(f"/scripts/{BINARY_NAME}")]
        binary = Path(archive.extract(member, scratch / "wheel"))
    binary.chmod(0o755)
    return binary


def build_archive(binary: Path, scratch: Path, name: str) -> Path:
    """Packs a folder with the binary, the README and the licence, in this system's usual format."""
    folder = scratch / name
    folder.mkdir()
    for file in [binary, REPOSITORY / "README.md", REPOSITORY / "LICENSE"]:
        shutil.copy(file, folder)
    archive_format = "zip" if IS_WINDOWS else "gztar"
    return Path(shutil.make_archive(str(folder), archive_format, scratch, name))


def build_bundle(binary: Path, scratch: Path, name: str) -> Path:
    """Has mcpb check the manifest, and pack it with the binary and the licence."""
    folder = scratch / "bundle"
    (folder / "server").mkdir(parents=True)
    shutil.copy(binary, folder / "server")
    shutil.copy(REPOSITORY / "LICENSE", folder)
    (folder / "manifest.json").write_text(bundle_manifest(), encoding="utf-8")

    bundle = scratch / f"{name}.mcpb"
    run("node", MCPB, "pack", folder, bundle)
    return bundle


def bundle_manifest() -> str:
    """manifest.json, completed with the version and with what depends on the system."""
    manifest = json.loads((HERE / "manifest.json").read_text(encoding="utf-8"))
    manifest["version"] = version()
    manifest["compatibility"] = {"platforms": [sys.platform]}
    manifest["server"]["entry_point"] = f"server/{BINARY_NAME}"

    binary = "${__dirname}/server/" + BINARY_NAME
    launch = manifest["server"]["mcp_config"]
    if IS_WINDOWS:
        launch["command"] = binary
    else:
        # Some versions of Claude Desktop unpack every file without the right to execute it.
        launch["command"] = "/bin/sh"
        script = '[ -x "$0" ] || chmod u+x "$0"; exec "$0" "$@"'
        launch["args"] = ["-c", script, binary, *launch["args"]]
    return json.dumps(manifest, indent=2) + "\n"


if __name__ == "__main__":
    main()
