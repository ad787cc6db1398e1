"""docs/settings.md against the settings classes."""

from tests.docs import settings_table


def test_the_page_is_current():
    assert settings_table.DOC.read_text("utf-8") == settings_table.document(), (
        "run `python -m tests.docs.settings_table`"
    )


def test_each_setting_has_a_description_and_one_default():
    for variable, fields in settings_table.defined().items():
        assert all(field.description for field in fields.values()), variable
        assert len({field.default for field in fields.values()}) == 1, variable
