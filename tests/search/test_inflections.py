"""A word finds its other forms in the language of the text, and unseen marks hide nothing."""

import pytest
from support import App, names, write

FILES = {
    "de1": "Die alten Verträge liegen im Keller, und die offenen Rechnungen sind schon bei der Kanzlei.",
    "de2": "Der neue Vertrag beginnt im Mai. Die erste Rechnung kommt dann mit der Post.",
    "de3": "Kündigungen abschicken",
    "de4": "Die Kinder spielen im Garten, und wir trinken auf der Terrasse unseren Kaffee.",
    "de5": "Das jüngste Kind kommt im Herbst in die Schule, und es freut sich darauf, endlich lesen zu lernen.",
    "ru": "Вчера мы сняли квартиру рядом с парком, но хозяйка не хочет платить никаких налогов.",
    "es": "Las reuniones de los vecinos se celebran en el patio cuando hace buen tiempo.",
    "fr": "Il faut descendre les vieux journaux à la cave avant que les fenêtres soient réparées.",
    "pl": "Wczoraj zapłaciliśmy wszystkie rachunki za mieszkanie i wysłaliśmy umowę do właściciela.",
    "en": "The corn grows in the far field, and the farmer keeps a kind dog near the old barn.",
    "chat": "\u200e[3/14/26] \u202a+44\u00a07700\u00a0900482\u202c: ask @\u2068Bram Kettley\u2069 about it\n"
    "14/03/2026 - +1 (555) 010\u20114477: on Tues\u200bday\n",
}


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, models):
    root = tmp_path_factory.mktemp("inflections")
    for name, text in FILES.items():
        write(root / "docs" / name, text + "\n")
    app = App(root / "home", models)
    app.index(root / "docs")
    return app


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Rechnung", ["de2", "de1"]),
        ("Rechnungen", ["de1", "de2"]),
        ("Verträgen Keller", ["de1", "de2"]),
        ("Kündigung", ["de3"]),
        ("квартира", ["ru"]),
        ("налоги", ["ru"]),
        ("reunión", ["es"]),
        ("journal", ["fr"]),
        ("réparer", ["fr"]),
        ("rachunkami", ["pl"]),
        ("corner", []),
        ("Kindern Garten", ["de4", "de5"]),
        ("Kindern", ["de4", "de5"]),
        ("Keller Post -Rechnung", []),
    ],
)
def test_a_word_finds_its_forms_in_the_language_of_the_text(indexed, query, expected):
    answer = indexed.answer(query, mode="keyword")
    assert (names(answer["hits"]), answer["corrections"]) == (expected, [])


def test_another_form_is_marked_and_is_no_typo(indexed):
    answer = indexed.answer("квартира", mode="keyword")
    [hit] = answer["hits"]
    assert ([hit["text"][slice(*mark)] for mark in hit["marks"]], answer["corrections"]) == (["квартиру"], [])


@pytest.mark.parametrize(
    "query",
    ['"ask @Bram Kettley about"', '"\u2068Bram Kettley\u2069 about it"', "07700900482", "5550104477", "tuesday"],
)
def test_unseen_marks_break_no_phrase_word_or_number(indexed, query):
    answer = indexed.answer(query, mode="keyword")
    assert (names(answer["hits"]), answer["corrections"]) == (["chat"], [])
