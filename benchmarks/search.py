"""A model's search of a large project, for words that only its last file has: `python -m benchmarks.search`."""

import tempfile
import time
from pathlib import Path

from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.domain.redaction import Redactor

FILES, IN_A_FOLDER = 50_000, 50
SOURCE = "".join(f"def part_{n}(value):\n    return value + {n}  # as is usual\n" for n in range(30))
IGNORED = "".join(f"*.x{n}\n/build{n}/\n" for n in range(30))
PATTERNS = ("invoice|billing", "invoice_[0-9]+")  # only plain words are tried on a whole file at once


def write_project(root):
    (root / ".gitignore").write_text(IGNORED)
    for n in range(FILES):
        file = root / f"{n // IN_A_FOLDER:04}" / f"part_{n:05}.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text(SOURCE)
    file.write_text("invoice_1 = None\n")


def main():
    with tempfile.TemporaryDirectory() as root:
        write_project(Path(root))
        for pattern in PATTERNS:
            start = time.process_time()
            found = ProjectFiles(Path(root), Redactor()).search(pattern, ".")
            print(f"{pattern:20}{time.process_time() - start:6.1f} s  {found!r}", flush=True)


if __name__ == "__main__":
    main()
