"""How often a file is recognised as a new version of a stored document, and how often wrongly.

It takes two editions of one set of documents, such as a manual two years apart, and pairs their files by path. The
earlier files of half of the pairs are stored, every other one as restricted. Each later file is then added alone, with
the default readers, and deleted again. Every file has a random name, so only its text can show what it is.
"""

import argparse
import random
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from measuring import report

from citewell import Citewell

SUFFIXES = (".md", ".txt", ".docx", ".pdf", ".html")


def pairs(earlier, later, most):
    paths = sorted(path.relative_to(earlier) for path in earlier.rglob("*") if path.suffix in SUFFIXES)
    found = [(earlier / path, later / path) for path in paths if (later / path).is_file()]
    changed = [(old, new) for old, new in found if old.read_bytes() != new.read_bytes()]
    return random.Random(0).sample(changed, min(most, len(changed)))


def main(earlier, later, most, scratch):
    chosen, names, counts = pairs(earlier, later, most), random.Random(1), Counter()
    unused = dict.fromkeys(("embedding_model", "rerank_model", "reader_model", "check_model"), "none")
    with Citewell(scratch / "home", **unused) as kb:

        def add(path, **fields):
            return kb.add(shutil.copy(path, scratch / f"{names.getrandbits(40)}{path.suffix}"), **fields)

        stored = [
            add(old, readers=["group:hr"] if at % 2 else ["everyone"]).document_id
            for at, (old, _) in enumerate(chosen[: len(chosen) // 2])
        ]
        for at, (_, new) in enumerate(chosen):
            added, own = add(new), stored[at] if at < len(stored) else None
            offer = kb.version_hints(added.document_id).likely_version_of
            outcome = "nothing" if offer is None else "its own" if offer.document_id == own else "another"
            counts[f"{'a new version' if own else 'no new version'}: offered {outcome}"] += 1
            kind = "of a restricted document" if own and at % 2 else "of no restricted document"
            counts[f"{kind}: {'restricted' if added.readers_limited else 'for everyone'}"] += 1
            kb.delete(added.document_id)
    report({"stored": len(stored), "added": len(chosen), **dict(sorted(counts.items()))})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path)
    parser.add_argument("later", type=Path)
    parser.add_argument("--pairs", type=int, default=200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.earlier, arguments.later, arguments.pairs, Path(scratch))
