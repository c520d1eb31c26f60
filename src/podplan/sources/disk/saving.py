"""Writes files so that each appears whole or not at all."""

import os
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path


def replace_files(contents: dict[Path, bytes], *, private: bool = False) -> None:
    """Create or replace the files, once all of them are ready. The paths must be free of symbolic links.

    A replaced file keeps its owner and mode, except that only its owner can read a `private` file. Raises OSError.
    """
    drafts = {path: path.with_name(f".podplan-{os.urandom(6).hex()}") for path in contents}
    try:
        for path, draft in drafts.items():
            mode = 0o600 if private or path.exists() else 0o666
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
                file.write(contents[path])
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                _copy_permissions(path.stat(), draft, private)
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _copy_permissions(original: os.stat_result, draft: Path, private: bool) -> None:
    if hasattr(os, "chown"):
        # Only root may give a file away.
        with suppress(PermissionError):
            os.chown(draft, original.st_uid, original.st_gid)
    draft.chmod(original.st_mode & 0o600 if private else stat.S_IMODE(original.st_mode))
