from PySide6.QtWidgets import QCheckBox

from tests.gui.driving import field, load, settle, shown_terms


def test_the_checkbox_is_offered_where_diversity_is_defined_and_adds_its_terms(window):
    bagged = {"kind": "bagging", "size": 2, "base": {"kind": "linear"}}
    settings = {"learners": [bagged], "learning_sets": 2, "test_size": 20}
    assert field(window, "diversity").isHidden()
    load(window, problem={"kind": "gaussians"}, **settings)
    assert field(window, "diversity").isHidden()
    load(window, problem={"kind": "sine"}, **settings)
    assert not field(window, "diversity").isHidden()
    field(window, "diversity").findChild(QCheckBox).click()
    settle(window)
    assert shown_terms(window)[0]["diversity"] > 0
