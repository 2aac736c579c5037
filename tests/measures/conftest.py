import pytest

from tests.measures.synthetic import two_voices


@pytest.fixture(scope="session")
def dialogue(tmp_path_factory):
    return two_voices(tmp_path_factory.mktemp("dialogue"))
