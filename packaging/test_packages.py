"""Installs each package in the folder BRAID_PACKAGES outside the checkout, and uses it."""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from package import BINARY_NAME, HERE, IS_WINDOWS, MCPB, REPOSITORY, version

TIMEOUT_SECONDS = 120

# Prints the command that a host makes of a bundle's manifest, by mcpb's own code for hosts.
RESOLVE_MANIFEST = """
import { readFileSync } from "node:fs";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
const [extensionPath, settings] = process.argv.slice(1);
const manifest = JSON.parse(readFileSync(`${extensionPath}/manifest.json`));
const options = { manifest, extensionPath, systemDirs: {}, userConfig: JSON.parse(settings) };
console.log(JSON.stringify(await getMcpConfigForManifest(options)));
"""


class Machine:
    """A home folder with an empty project. Its commands get no setting of the developer's."""

    def __init__(self, home: Path, programs: Path) -> None:
        self.project = home / "my project"
        self.project.mkdir(parents=True)
        self.binary = programs / BINARY_NAME
        self.variables = {name: str(home) for name in ["HOME", "USERPROFILE"]}
        self.variables["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
        self.variables["BRAID_SYNC_TIMEOUT"] = str(TIMEOUT_SECONDS)
        if IS_WINDOWS:
            self.variables["SYSTEMROOT"] = os.environ["SYSTEMROOT"]
            self.variables |= {name: str(home) for name in ["APPDATA", "LOCALAPPDATA", "TEMP"]}

    def run(self, *command: str | Path, stdin: str = "") -> str:
        """Runs a command that must succeed in the project, and returns its stdout."""
        return subprocess.check_output(
            [shutil.which(command[0]) or command[0], *command[1:]],
            cwd=self.project,
            env=self.variables,
            input=stdin,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
        )

    @contextmanager
    def server(self, *arguments: str) -> Iterator[str]:
        """Runs one of braid's servers on a free port, and gives the URL that it prints."""
        command = [str(self.binary), *arguments, "--listen", "127.0.0.1:0"]
        with subprocess.Popen(
            command, cwd=self.project, env=self.variables, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                assert process.stdout
                yield process.stdout.readline().removeprefix("listening on ").strip()
            finally:
                process.kill()


def find_package(pattern: str) -> Path:
    [package] = Path(os.environ["BRAID_PACKAGES"]).resolve().glob(pattern)
    return package


def quick_start_lines() -> list[str]:
    """The lines of the README's quick start, but for the one that starts a server."""
    readme = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    section = readme.split("\n## Quick start")[1].split("\n## ")[0]
    lines = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)).splitlines()
    return [line for line in lines if not line.startswith("braid ui")]


def check_quick_start(programs: Path, folder: Path) -> None:
    """Runs the quick start on two machines, with the braid that is in `programs`."""
    first = Machine(folder / "first", programs)
    second = Machine(folder / "second", programs)
    assert first.run(first.binary, "--version").split() == ["braid", version()]

    remote = folder / "remote.git"
    first.run("git", "init", "--quiet", "--bare", remote)
    for machine in [first, second]:
        machine.run("git", "clone", "--quiet", remote, ".")

    lines = quick_start_lines()
    output = first.run("sh", "-e", stdin="\n".join(lines[:-1]))
    assert re.findall(r"open  (.*)", output) == ["Design the API", "Build the API"]

    [doc_id] = re.findall(r'doc_id = "(.*)"', output)
    second.run("sh", "-e", stdin=lines[-1].replace("DOC_ID", doc_id))
    assert "Build the API" in second.run(second.binary, "ready")

    with first.server("ui", "--no-browser") as url:
        browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        assert b"Build the API" in browser.open(url, timeout=TIMEOUT_SECONDS).read()


def call_tool(
    machine: Machine, bundle: Path, settings: dict[str, str], tool: str, arguments: dict[str, str]
) -> Any:
    """Starts a bundle's server as a host would, in the home folder, and calls one tool."""
    user_config = json.dumps({"project": str(machine.project), **settings})
    resolve = ["node", "--input-type=module", "--eval", RESOLVE_MANIFEST, str(bundle), user_config]
    launch = json.loads(subprocess.check_output(resolve, cwd=HERE))

    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    messages: list[dict[str, object]] = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
    ]
    output = subprocess.check_output(
        [launch["command"], *launch["args"]],
        cwd=machine.project.parent,
        env=machine.variables | launch["env"],
        input="".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages),
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
    )
    return json.loads(output.splitlines()[-1])["result"]["structuredContent"]


@pytest.fixture
def bundle(tmp_path: Path) -> Path:
    """The bundle, unpacked by a program that keeps no file's mode."""
    folder = tmp_path / "Claude Extensions"
    shutil.unpack_archive(find_package("*.mcpb"), folder, "zip")
    return folder


def test_the_archive_runs_the_quick_start(tmp_path: Path) -> None:
    shutil.unpack_archive(find_package("*.zip" if IS_WINDOWS else "*.tar.gz"), tmp_path)
    [folder] = tmp_path.iterdir()
    assert {file.name for file in folder.iterdir()} == {BINARY_NAME, "LICENSE", "README.md"}
    check_quick_start(folder, tmp_path)


@pytest.mark.parametrize("installer", ["uv tool", "pipx"])
def test_the_wheel_runs_the_quick_start(installer: str, tmp_path: Path) -> None:
    programs = tmp_path / "bin"
    folders = {
        "UV_TOOL_DIR": str(tmp_path / "tools"),
        "UV_TOOL_BIN_DIR": str(programs),
        "UV_CACHE_DIR": str(tmp_path / "cache"),
        "PIPX_HOME": str(tmp_path / "tools"),
        "PIPX_BIN_DIR": str(programs),
    }
    install = [sys.executable, "-m", *installer.split(), "install", "--python", sys.executable]
    subprocess.check_call([*install, find_package("*.whl")], cwd=tmp_path, env=os.environ | folders)

    assert [file.name for file in programs.iterdir()] == [BINARY_NAME]
    check_quick_start(programs, tmp_path)


def test_the_wheel_holds_only_braid_and_its_licence() -> None:
    names = zipfile.ZipFile(find_package("*.whl")).namelist()
    assert [Path(name).name for name in names if ".dist-info/" not in name] == [BINARY_NAME]
    assert any(name.endswith("/LICENSE") for name in names)


def test_the_bundle_is_valid_and_runs_the_quick_start(tmp_path: Path) -> None:
    folder = tmp_path / "bundle"
    subprocess.check_call(["node", MCPB, "unpack", find_package("*.mcpb"), folder])
    subprocess.check_call(["node", MCPB, "validate", folder / "manifest.json"])
    check_quick_start(folder / "server", tmp_path)


def test_the_bundle_needs_only_a_folder(bundle: Path, tmp_path: Path) -> None:
    machine = Machine(tmp_path / "home", bundle / "server")

    call_tool(machine, bundle, {}, "braid_create", {"title": "From the desktop"})

    assert (machine.project / ".braid.toml").exists()
    claim = call_tool(machine, bundle, {"author": "Ada"}, "braid_claim", {})
    assert claim["strand"]["title"] == "From the desktop"
    assert claim["strand"]["assignee"] == "Ada"


def test_the_bundle_joins_a_teams_skein(bundle: Path, tmp_path: Path) -> None:
    teammate = Machine(tmp_path / "teammate", bundle / "server")
    teammate.binary.chmod(0o755)
    teammate.variables["BRAID_RELAY_TOKEN"] = "open-sesame"
    machine = Machine(tmp_path / "home", bundle / "server")

    with teammate.server("relay") as relay:
        teammate.run(teammate.binary, "init", "--sync-server", relay)
        doc_id = json.loads(teammate.run(teammate.binary, "secret", "--json"))["doc_id"]
        settings = {"doc_id": doc_id, "sync_server": relay, "relay_token": "open-sesame"}

        call_tool(machine, bundle, settings, "braid_create", {"title": "From the desktop"})

        assert "From the desktop" in teammate.run(teammate.binary, "ready")
    assert list(machine.project.iterdir()) == []
