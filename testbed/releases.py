"""Names a Kubernetes release, and installs its binaries the first time that they are needed."""

import fcntl
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")


class Unavailable(Exception):
    """This machine cannot get or run a control plane."""


def tools_folder() -> Path:
    return Path(os.environ.get("PODPLAN_TOOLS") or Path.home() / ".cache" / "podplan")


@dataclass(frozen=True)
class Release:
    version: str  # in full, as in "1.34.3"

    @property
    def minor(self) -> int:
        return int(self.version.split(".")[1])

    @property
    def folder(self) -> Path:
        return tools_folder() / f"kubernetes-{self.version}"

    def program(self, name: str) -> Path:
        return self.folder / "bin" / name

    def is_installed(self) -> bool:
        return all(self.program(name).exists() for name in PROGRAMS)

    def install(self) -> None:
        tools_folder().mkdir(parents=True, exist_ok=True)
        with (tools_folder() / f"kubernetes-{self.version}.lock").open("w") as lock:
            # Parallel test workers ask for the same release at the same moment.
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self.is_installed():
                self._run_micromamba()

    def _run_micromamba(self) -> None:
        micromamba = shutil.which("micromamba")
        if micromamba is None:
            raise Unavailable(f"Kubernetes {self.version} is not in {self.folder}, and micromamba is not on PATH")
        packages = [f"kubernetes-server={self.version}", f"kubernetes-client={self.version}", "etcd=3.4"]
        options = ["--quiet", "--yes", "--prefix", str(self.folder), "--override-channels", "--channel", "conda-forge"]
        done = subprocess.run([micromamba, "create", *options, *packages], capture_output=True, text=True)
        if done.returncode != 0 or not self.is_installed():
            raise Unavailable(f"micromamba could not install Kubernetes {self.version}: {done.stderr.strip()[-400:]}")


NEWEST = Release("1.34.3")
WITH_POLICY_FILES = Release("1.21.2")
