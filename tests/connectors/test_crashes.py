import itertools
import shutil
import subprocess
import sys

from citewell import Citewell
from tests.connectors.sites import GitSite
from tests.serving import KEYWORDS_ONLY
from tests.support import ROOT


def test_a_sync_that_is_killed_early_or_late_loses_and_repeats_nothing(tmp_path):
    site = GitSite(tmp_path)
    for name in ("changed", "moved", "gone"):
        site.put(f"{name}.md", f"We sell {name}.")
    with Citewell(tmp_path / "before", **KEYWORDS_ONLY) as kb:
        kb.put_connector("src", **site.fields())
        kb.sync_connector("src")
        moved = next(each.id for each in kb.documents() if each.key == "src/moved.md")
    site.put("changed.md", "We sell more.")
    site.move("moved.md", "here.md")
    site.delete("gone.md")
    site.put("new.md", "We sell figs.")
    site.put("new.md", "We sell dates.")

    command, pipes = [sys.executable, "-m", "tests.connectors.crashing"], {"stdin": -1, "stdout": -1, "text": True}
    with subprocess.Popen(command, cwd=ROOT, **pipes) as crasher:
        for fatal in itertools.count(4, 11):
            home = shutil.copytree(tmp_path / "before", tmp_path / str(fatal))
            print(f"{home}\t{fatal}", file=crasher.stdin, flush=True)
            if crasher.stdout.readline().strip() == "0":
                break
            with Citewell(home, **KEYWORDS_ONLY) as kb:
                # The run that was cut short goes on by itself.
                if run_id := kb.connector("src").run_id:
                    kb.wait(run_id)
                documents = {each.key: each for each in kb.documents()}
                for version in (version for each in documents.values() for version in each.versions):
                    kb.wait(version.run_id)
                counts = {key: len(each.versions) for key, each in documents.items()}
                assert counts == {"src/changed.md": 2, "src/here.md": 1, "src/new.md": 2}, fatal
                assert documents["src/here.md"].id == moved
                assert sorted(hit.text for hit in kb.search("sell").hits) == [
                    "We sell dates.",
                    "We sell more.",
                    "We sell moved.",
                ]
    assert fatal > 20
