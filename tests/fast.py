"""The pytest plugin behind `make test-fast`, which runs the unit tests.

A test is skipped at the moment when it, or one of its fixtures, would open an installation, load a model or start a
process. So a new test needs no marker, and none can reach a model, a browser or a service. Property-based tests are
left out too, since each runs a hundred examples.
"""

import pytest
from hypothesis import is_hypothesis_test

SLOW = {
    "citewell.app.services.Services.__init__": "opens an installation",
    "citewell.models.registry.Models.__init__": "loads a model",
    "citewell.models.cache._place": "loads a model",
    "onnxruntime.InferenceSession.__init__": "loads a model",
    "subprocess.Popen._execute_child": "starts a process",
}


@pytest.fixture(scope="session", autouse=True)
def _skip_what_is_slow():
    with pytest.MonkeyPatch.context() as patch:
        for target, reason in SLOW.items():
            patch.setattr(target, lambda *_, reason=reason, **__: pytest.skip(reason))
        yield


def pytest_collection_modifyitems(items):
    for item in items:
        if is_hypothesis_test(item.obj):
            item.add_marker(pytest.mark.skip("is property-based"))
        # Playwright starts its process inside an event loop, from where a skip does not reach the test.
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.skip("starts a browser"))
