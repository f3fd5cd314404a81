from dataclasses import replace

import numpy as np
import pytest

from citewell.models.classifier import ExampleClassifier
from citewell.models.embedder import LocalEmbedder
from citewell.models.runtime import runtime_for
from citewell.models.saved_arrays import saved_array


@pytest.fixture
def files(models, tmp_path):
    return replace(models.embedding_files(), folder=tmp_path)


def saved(files, texts, value):
    return saved_array(files, texts, lambda: np.array([value])).item()


def test_a_result_is_made_once_for_a_model_and_its_texts(files):
    other = replace(files, manifest=replace(files.manifest, fingerprint="other"))
    assert [saved(files, "a", 1), saved(files, "a", 2), saved(files, "b", 3), saved(other, "a", 4)] == [1, 1, 3, 4]


@pytest.mark.parametrize("kept", [0, 20, -1])
def test_a_file_that_was_cut_short_is_made_again(files, kept):
    saved(files, "a", 1)
    [path] = files.folder.iterdir()
    path.write_bytes(path.read_bytes()[:kept])
    assert [saved(files, "a", 2), saved(files, "a", 3)] == [2, 2]


def test_a_cache_that_cannot_be_written_stops_nothing(files):
    files = replace(files, folder=files.folder / "missing")
    assert [saved(files, "a", 1), saved(files, "a", 2)] == [1, 2]


def test_a_classifier_gives_the_same_scores_from_saved_vectors(models, files, write):
    examples = write("kinds.toml", 'greeting = ["Hello", "Good morning"]\nthanks = ["Thank you", "Much obliged"]')
    embedder = LocalEmbedder(models.embedding_files(), runtime_for(models.embedding_files(), "cpu"))
    embedder.files = files
    first = ExampleClassifier(examples, embedder).scores("Thanks a lot")
    assert len(list(files.folder.glob("saved-*"))) == 1
    assert ExampleClassifier(examples, embedder).scores("Thanks a lot") == first
    assert first["thanks"] > first["greeting"]
