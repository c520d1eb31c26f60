"""Replaces files in one step each, and only once all of them are ready."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path


def replace_files(contents: dict[Path, bytes]) -> None:
    """Raises OSError. The paths must be free of symbolic links."""
    drafts: dict[Path, Path] = {}
    try:
        for path, data in contents.items():
            descriptor, name = tempfile.mkstemp(prefix=".podplan-", dir=path.parent)
            drafts[path] = Path(name)
            with os.fdopen(descriptor, "wb") as draft:
                draft.write(data)
                draft.flush()
                os.fsync(descriptor)
            _copy_ownership(path, drafts[path])
        for path, draft_path in drafts.items():
            draft_path.replace(path)
    finally:
        for draft_path in drafts.values():
            draft_path.unlink(missing_ok=True)


def _copy_ownership(original: Path, draft: Path) -> None:
    if hasattr(os, "chown"):
        status = original.stat()
        # Only root may give a file away.
        with suppress(PermissionError):
            os.chown(draft, status.st_uid, status.st_gid)
    shutil.copymode(original, draft)
