import pytest


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def save(name, text):
        (folder / name).write_text(text, encoding="utf-8")
        return folder / name

    return save
