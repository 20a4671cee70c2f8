"""Writes each passage of a corpus as a Markdown file, for `playground rag index`.

python -m benchmarks.corpus_to_files CORPUS.jsonl FOLDER
"""

import re
import sys
from pathlib import Path

from rag.evaluation import SourcePassage
from runtime.text.json_lines import read_json_lines


def write_files(corpus: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, passage in enumerate(read_json_lines(corpus, SourcePassage), 1):
        name = "-".join([*re.findall(r"\w+", passage.title or "")[:8], str(number)])
        (folder / f"{name}.md").write_text(f"{passage.markdown}\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_files(*map(Path, sys.argv[1:]))
