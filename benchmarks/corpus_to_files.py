"""Writes each passage of a corpus as a Markdown file, for `playground rag index`.

python -m benchmarks.corpus_to_files CORPUS.jsonl FOLDER
"""

import json
import re
import sys
from pathlib import Path


def write_files(corpus: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, line in enumerate(corpus.read_text(encoding="utf-8").splitlines(), 1):
        passage = json.loads(line)
        name = "-".join([*re.findall(r"\w+", passage["title"])[:8], str(number)])
        (folder / f"{name}.md").write_text(f"# {passage['title']}\n\n{passage['text']}\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_files(*map(Path, sys.argv[1:]))
