import pytest

from tamiz.errors import TamizError
from tamiz.settings import Topic, load_settings


def test_options_win_over_variables_and_variables_over_the_file(tmp_path):
    config = tmp_path / "tamiz.toml"
    config.write_text(
        'model = "cnn"\ngroup = "file"\ntopics = ["chat", {name = "posts", platform = "forum"}]\n'
        "[policy]\nflag_score = 50\nsevere_score = 80\n"
    )
    variables = {
        "TAMIZ_GROUP": "variable",
        "TAMIZ_MODEL": "x",
        "TAMIZ_POLICY_FLAG_SCORE": "55",
        "HOME": "/",
    }
    settings = load_settings(config, variables, model="cascade", device=None)
    assert (settings.model, settings.group, settings.device) == ("cascade", "variable", "auto")
    assert (settings.policy.flag_score, settings.policy.severe_score) == (55, 80)
    assert settings.topics == (Topic(name="chat"), Topic(name="posts", platform="forum"))


def test_lists_in_variables_are_parted_by_commas():
    variables = {
        "TAMIZ_TOPICS": "a, forum:b",
        "TAMIZ_LEXICON_BLOCKED": "x y,z",
        "TAMIZ_BROKER": "kafka://a:1, b:2",
    }
    settings = load_settings(None, variables)
    assert settings.topics == (Topic(name="a"), Topic(name="b", platform="forum"))
    assert (settings.lexicon.blocked, settings.brokers) == (("x y", "z"), ["a:1", "b:2"])


@pytest.mark.parametrize(
    ("variables", "toml", "named"),
    [
        ({"TAMIZ_BROKERS": "x"}, "", "TAMIZ_BROKERS; did you mean TAMIZ_BROKER"),
        ({"TAMIZ_BATCH_SIZE": "many"}, "", "batch_size"),
        ({"TAMIZ_POLICY_FLAG_ABUSIVE": "60"}, "", "policy.flag_abusive"),
        ({"TAMIZ_TOPICS": "a,a"}, "", "twice"),
        ({"TAMIZ_LEXICON_SUSPECTS_ONLY": "true"}, "", "needs suspect terms"),
        ({}, "[policy]\nflag_scor = 1", "flag_scor"),
        ({}, "broker = ", "cannot read the settings"),
    ],
)
def test_an_unknown_key_or_bad_value_is_named(variables, toml, named, tmp_path):
    (tmp_path / "tamiz.toml").write_text(toml)
    with pytest.raises(TamizError, match=named):
        load_settings(tmp_path / "tamiz.toml", variables)
