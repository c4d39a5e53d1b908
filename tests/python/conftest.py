import pytest

from lanewise import _evaluate


@pytest.fixture(params=["always", "never"])
def each_fusion(request, monkeypatch):
    """Runs a test on compiled formulas and on unfused ones. By default, its small arrays would seldom see the first."""
    build_options = _evaluate.build_options
    monkeypatch.setattr(_evaluate, "build_options", lambda options: build_options((("fuse", request.param), *options)))
    _evaluate._compile.cache_clear()
    yield
    _evaluate._compile.cache_clear()
