import pytest
from typer.main import get_command

from citewell import InvalidInput
from citewell.cli.main import app
from citewell.core.settings import load_settings, unknown_variables


@pytest.fixture
def settings_file(monkeypatch, write):
    return lambda text: monkeypatch.setattr("citewell.core.settings.FILE", write("citewell.toml", text))


def test_arguments_win_over_variables_and_variables_over_the_file(settings_file, monkeypatch):
    settings_file("\ufeffPARSE_MEMORY_MB = 7\r\nCITEWELL_MAX_FILE_MB = 1\r\nrerank_timeout = 1\r\n")
    monkeypatch.setenv("CITEWELL_MAX_FILE_MB", "2")
    monkeypatch.setenv("CITEWELL_RERANK_TIMEOUT", "2")
    settings = load_settings(rerank_timeout=3)
    assert (settings.parse_memory_mb, settings.max_file_mb, settings.rerank_timeout) == (7, 2, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("parse_memory_mb = 'deep'", "PARSE_MEMORY_MB"),
        ("hoem = 'x'", "HOEM.*no such setting"),
        ("home = ", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named(settings_file, text, message):
    settings_file(text)
    with pytest.raises(InvalidInput, match=message):
        load_settings()


def test_no_variable_that_a_command_reads_is_taken_for_a_misspelt_setting(monkeypatch):
    def variables(command):
        yield from (option.envvar for option in command.params if option.envvar)
        for inner in getattr(command, "commands", {}).values():
            yield from variables(inner)

    read = set(variables(get_command(app)))
    for name in (*read, "CITEWELL_LLM_MODLE"):
        monkeypatch.setenv(name, "x")
    assert "CITEWELL_PEER_KEY" in read and list(unknown_variables()) == ["CITEWELL_LLM_MODLE"]
