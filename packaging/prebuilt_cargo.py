#!/usr/bin/env python3
"""Stands in for cargo while maturin packages the binary that BRAID_PREBUILT names.

maturin has no option to skip compiling. So this answers `cargo rustc` with the message that cargo
gives for a binary that is up to date, and passes every other command to the real cargo.
"""

import json
import os
import subprocess
import sys


def report_binary(binary: str) -> None:
    """Prints the `compiler-artifact` message for the package `braid`."""
    output = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version", "1"])
    [package] = [item for item in json.loads(output)["packages"] if item["name"] == "braid"]
    [target] = [item for item in package["targets"] if item["kind"] == ["bin"]]
    message = {
        "reason": "compiler-artifact",
        "package_id": package["id"],
        "manifest_path": package["manifest_path"],
        "target": target,
        "profile": {
            "opt_level": "0",
            "debug_assertions": False,
            "overflow_checks": False,
            "test": False,
        },
        "features": [],
        "filenames": [binary],
        "executable": binary,
        "fresh": True,
    }
    print(json.dumps(message))


if __name__ == "__main__":
    os.environ.pop("CARGO", None)
    if sys.argv[1] == "rustc":
        report_binary(os.environ["BRAID_PREBUILT"])
    else:
        os.execvp("cargo", ["cargo", *sys.argv[1:]])
