import os
import time
from itertools import pairwise

import pytest
from support import BATTERY, GARDEN, INVOICE, App, append, names, prose, stored, why, write

from hare_cli.queries.times import parse_until
from hare_cli.system.settings import Settings

JPEG = b"\xff\xd8\xff\xe0\0\x10JFIF\0\0\0"
FILES = {
    "Recipes/Shakshuka.md": "Fry an onion and a pepper, add tomatoes, and crack in four eggs.\n",
    "Gifts/Mum.md": "- a silk scarf\n- theatre tickets\n",
    "Gifts/Dad.md": "- wool socks\n- theatre tickets\n",
    "Daily/2025-06-15.md": "Ran the half marathon.\n",
    "Daily/2025-06-16.md": "Sore all over, so worked from the sofa. Lent Priya the drill. Soup for tea, then bed.\n",
    "People/Priya Raman.md": "Lives by the canal. No shellfish.\n",
    "Photos/Passport scan.jpg": JPEG,
    "Photos/empty walrus.txt": "",
    "Photos/.hidden otter.jpg": JPEG,
    "Photos/ignored badger.tmp": JPEG,
    ".gitignore": "*.tmp\n",
    "stork.txt": "-----BEGIN PRIVATE KEY-----\n"
    + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n" * 9
    + "-----END PRIVATE KEY-----\n",
    "runbook.md": "# Billing\n## Rolling back\nPause the scheduler.\n# Labels\n## Rolling back\nRevert the image.\n",
    "20240101.md": "---\ntitle: Skye\naliases: [Hebrides]\ntags: [camping]\n---\n\nThe tent pole snapped.\n",
    "20240102.md": f"---\ntitle: Orkney\nabout: {'stone circles ' * 200}\n---\n\nThe ferry was late.\n",
    "garden.txt": GARDEN,
    "plumber.txt": "The boiler repair: he came on Monday and replaced the valve. The invoice is paid.\n",
    "ledger.txt": "Entry 4471902, 412.60, cleared.\n",
    "shell.txt": "Clean up with rm -rf build, or find . -name core. It gave error -110, so I used push --force.\n",
    "jaguar 1.txt": "The jaguar is a car with a long bonnet.\n",
    "jaguar 2.txt": "The jaguar hunts by the river. Its name is Tupi.\n",
    "cluster.txt": "Kubernetes restarted pod 985113004772190, and the tenancy agreement is signed.\n",
    "versicherung.txt": "Die Haftpflichtversicherung und die Nebenkostenabrechnung. Eine Miete.\n",
    "brief.txt": "Meine Autoversicherung ist teuer.\n",
    "code/bucket.py": "import time\n\n\nclass TokenBucket:\n    def take(self):\n        return time.time()\n",
    "code/uses.py": "from bucket import TokenBucket\n\n" + "".join(f"b{n} = TokenBucket()\n" for n in range(9)),
    "code/plant.py": "tulip = 3\n",
    "code/json.py": "class A:\n  def decode(a):\n    return a.raw_decode()\n\n  def raw_decode(a): ...\n",
    "small.txt": "Total $250.00, INV-2024-00872\n",
    "large.txt": "Total $1,250.00, INV-2024-00873\n",
    "zh.txt": "我的猫喜欢睡觉。\n",
    "th.txt": "ประชุมงบประมาณ\n",
    "fields.md": "---\ntitle: Zanzibar\n---\n",
}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory, models):
    root = tmp_path_factory.mktemp("shelf")
    for name, text in FILES.items():
        write(root / "docs" / name, text)
    app = App(root / "home", models, Settings(fresh_seconds=0))
    app.index(root / "docs")
    return app


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize(
    ("query", "name", "text"),
    [
        ("shakshuka", "Shakshuka.md", ""),
        ("2025-06-15", "2025-06-15.md", ""),
        ("16 june", "2025-06-16.md", ""),
        ("mum theatre", "Mum.md", ""),
        ("priya", "Priya Raman.md", ""),
        ("passport", "Passport scan.jpg", ""),
        ('"passport scan"', "Passport scan.jpg", ""),
        ("walrus", "empty walrus.txt", ""),
        ("roll back labels", "runbook.md", "Revert"),
        ("roll back billing", "runbook.md", "Pause"),
        ("hebrides", "20240101.md", ""),
        ("boiler repair invoice 4471902", "ledger.txt", ""),
        ("what was the £412.60 for on the invoice", "ledger.txt", ""),
        ("TokenBucket", "bucket.py", "class TokenBucket"),
        ("class token_bucket", "bucket.py", "class TokenBucket"),
        ("tulip bulbs", "garden.txt", ""),
        ("250.00", "small.txt", ""),
        ("1250.00", "large.txt", ""),
        ("猫", "zh.txt", ""),
        ("kuber", "cluster.txt", ""),
        ("kuber*", "cluster.txt", ""),
        ("9851130", "cluster.txt", ""),
        ("tenanc agreeme", "cluster.txt", ""),
        ("Abrechnung", "versicherung.txt", ""),
        ("rm -rf", "shell.txt", ""),
        ("find -name", "shell.txt", ""),
        ("error -110", "shell.txt", ""),
        ("--force", "shell.txt", ""),
        ('"-name core"', "shell.txt", ""),
    ],
)
def test_the_right_passage_is_first(shelf, mode, query, name, text):
    answer = shelf.answer(query, mode=mode)
    hit = answer["hits"][0]
    assert (names([hit]), text in hit["text"], hit["weak"]) == ([name], True, False)
    assert answer["corrections"] == answer["left_out"] == []


@pytest.mark.parametrize("mode", ["hybrid", "semantic"])
def test_a_name_counts_by_its_meaning(shelf, mode):
    assert names(shelf.query("presents for my father", mode=mode))[0] == "Dad.md"


def test_one_incidental_word_does_not_beat_meaning(shelf):
    assert names(shelf.query("growing spring flowers by the river"))[0] == "garden.txt"


def test_a_file_with_no_text_says_why_and_what_is_kept_out_has_no_name(shelf):
    [hit] = shelf.keyword("passport")
    assert (hit["text"], hit["unread"], hit["line"]) == ("", "damaged", 1)
    assert shelf.keyword("otter badger stork") == []
    assert not {"stork.txt", ".hidden otter.jpg"} & set(names(shelf.query("stork otter", limit=50)))


def test_front_matter_is_the_best_line_only_for_a_field_that_is_no_name(shelf):
    [skye], [orkney] = shelf.keyword("hebrides"), shelf.keyword("circles", limit=1)
    assert (skye["line"], skye["headings"], skye["text"][skye["body"] :]) == (7, ["Skye"], "The tent pole snapped.")
    assert (orkney["line"], orkney["text"][orkney["focus"] :][:7]) == (3, "circles")
    assert shelf.keyword("orkney")[0]["text"].endswith("The ferry was late.")
    assert [(hit["text"], hit["unread"]) for hit in shelf.keyword("zanzibar")] == [("", "only front matter")]


def test_the_best_line_of_a_definition_is_the_definition(shelf):
    assert shelf.query("raw_decode")[0]["line"] == 5


def test_a_word_that_the_index_has_also_finds_long_compounds(shelf):
    assert set(names(shelf.keyword("Versicherung"))) == {"versicherung.txt", "brief.txt"}


def test_typos_are_corrected_and_nothing_else_is(shelf):
    answer = shelf.answer("tenency agreemnet")
    assert names(answer["hits"])[0] == "cluster.txt"
    assert [list(correction.values()) for correction in answer["corrections"]] == [
        ["tenency", "tenancy"],
        ["agreemnet", "agreement"],
    ]
    assert names(shelf.keyword("oubernetes")) == ["cluster.txt"]
    for query in ("4471903", "TokenBucker", "token_bucker", '"tenency"', "scarf"):
        assert shelf.answer(query, mode="keyword")["corrections"] == []
    assert shelf.keyword("4471903") == shelf.keyword("447") == []
    assert shelf.answer("rivet")["corrections"] == [{"typed": "rivet", "searched": "river"}]
    assert shelf.answer("liver")["corrections"] == []  # a word that the model knows


@pytest.mark.parametrize("mode", ["hybrid", "semantic", "keyword"])
def test_a_minus_leaves_out(shelf, mode):
    for query, left_out, kept, gone in [
        ("jaguar -cars", "cars", "jaguar 2.txt", "jaguar 1.txt"),
        ("jaguar -name", "name", "jaguar 1.txt", "jaguar 2.txt"),  # an option elsewhere, but not of jaguar
        ('jaguar -"long bonnet"', "long bonnet", "jaguar 2.txt", "jaguar 1.txt"),
        ("jaguar -bonn*", "bonn*", "jaguar 2.txt", "jaguar 1.txt"),
        ("theatre -dad", "dad", "Mum.md", "Dad.md"),
    ]:
        answer = shelf.answer(query, mode=mode, limit=50)
        found = names(answer["hits"])
        assert (answer["left_out"], found[0], gone in found) == ([left_out], kept, False)


@pytest.mark.parametrize("mode", ["hybrid", "semantic", "keyword"])
def test_an_explanation_adds_up(shelf, mode):
    for hit in shelf.query("priya drill", mode=mode, explain=True):
        assert sum(part["points"] for part in hit["why"]) == pytest.approx(hit["score"], abs=1e-4)
    assert why(shelf.query("TokenBucket", explain=True)[0])["definition"] == 1


def test_weak_hits(shelf):
    assert all(hit["weak"] for hit in shelf.query("medieval siege warfare"))
    assert [hit["weak"] for hit in shelf.query("shakshuka", limit=4)] == [False, True, True, True]
    for query, expected in {
        "INV-2024-00872": ["small.txt"],
        "INV-2024-00874": [],
        "C++": [],
        "猫": ["zh.txt"],
        "狗": [],
    }.items():
        assert names(hit for hit in shelf.query(query) if not hit["weak"]) == expected
    assert shelf.answer("mortgage offer from the building society river", mode="keyword")["weak"]


@pytest.mark.parametrize("gap", [" ", "\n", "\n\n"])
def test_a_phrase_is_found_across_every_edge(app, docs, gap):
    text = gap.join(f"Then the w{n}a met the w{n}b." for n in range(90))
    write(docs / "a", text)
    app.index(docs)
    passages = [entry[1] for entry in app.snapshot()]
    assert len(passages) > 3
    for before, after in pairwise(passages):
        phrase = f"{before.text.split()[-1]} {' '.join(after.text.split()[:3])}"
        for mode in ("keyword", "hybrid"):
            [hit] = app.query(f'"{phrase}"', mode=mode)
            assert hit["text"] in text
            assert " ".join(hit["text"][slice(*hit["marks"][-1])].split()) == phrase
        assert app.keyword(f'"{phrase} wrong"') == []


def test_a_phrase_matches_however_it_is_typeset(app, docs):
    write(docs / "a", "It doesn’t say \x1b[31merror\x1b[0m: the ﬁnal café in İzmir. סֵפֶר ร้านกาแฟเปิด\n")
    app.index(docs)
    for phrase in ("doesn't say error: the final cafe in izmir", "ספר", "กาแฟ"):
        assert names(app.keyword(f'"{phrase}"')) == ["a"]
    assert app.keyword('"fínal"') == []


@pytest.mark.parametrize("words", [40, 1200])
def test_a_long_phrase(app, docs, words):
    text = write(docs / "a", prose(0, 200)).read_text()
    app.index(docs)
    assert names(app.keyword(f'"{" ".join(text.split()[100 : 100 + words])}"')) == ["a"]


def test_identical_files_give_one_hit(app, docs):
    for n in range(70):
        write(docs / f"backup{n:02}" / "a.md", BATTERY)
    write(docs / "a.md", BATTERY)
    write(docs / "b.md", "The battery is flat.\n")
    app.index(docs)
    (docs / "backup00" / "a.md").unlink()
    hits = {names([hit])[0]: hit for hit in app.keyword("battery")}
    assert (hits["a.md"]["path"], hits["b.md"]["copies"]) == (str(docs / "a.md"), [])
    assert hits["a.md"]["copies"] == [str(docs / f"backup{n:02}" / "a.md") for n in range(1, 70)]
    assert [hit["copies"] for hit in app.keyword("battery", paths=[str(docs / "backup07")])] == [[]]


def test_identical_pictures_give_one_hit(app, docs):
    for name, data in {"cat.jpg": b"1", "cat copy.jpg": b"1", "other cat.jpg": b"2"}.items():
        write(docs / name, JPEG + data)
    time.sleep(0.02)  # so that their stamps can be trusted
    app.index(docs)
    assert sorted(len(hit["copies"]) for hit in app.keyword("cat")) == [0, 1]


def test_many_like_names_leave_room_for_passages(app, docs):
    for n in range(150):
        write(docs / "Garden" / f"IMG_{n:04}.jpg", JPEG + bytes([n]))
    write(docs / "a", GARDEN)
    assert app.index(docs)["tokens_encoded"] < 40  # The pictures' names differ only in numbers.
    assert "a" in names(app.query("garden roses"))


def test_a_rename_encodes_only_the_name_and_the_old_one_leaves_the_disk(app, docs, home):
    write(docs / "zqwalrus.md", "# Power\n" + prose(0, 80))
    write(docs / "zqbadger.jpg", JPEG)
    app.index(docs)
    (docs / "zqwalrus.md").rename(docs / "otter.md")
    (docs / "zqbadger.jpg").unlink()
    assert app.keyword("zqbadger") == []
    summary = app.index()
    assert (summary["chunks_encoded"], summary["tokens_encoded"]) == (0, 3)
    assert names(app.keyword("otter", per_file=1)) == ["otter.md"]
    assert not stored(home, "zqwalrus", "zqbadger")


def test_a_name_starts_at_the_outermost_named_folder(app, docs):
    write(docs / "taxes" / "old" / "a", INVOICE)
    app.index(docs / "taxes" / "old")
    assert app.keyword("taxes") == []
    assert app.index(docs)["chunks_encoded"] == 0
    assert names(app.keyword("taxes")) == ["a"]


def test_until_and_the_order_of_dates(app, docs):
    for day in (1, 3, 2):
        when = time.mktime((2026, 1, day, 18, 0, 0, 0, 0, -1))
        os.utime(write(docs / f"{day}", "battery " * day), (when, when))
    app.index(docs)
    assert names(app.keyword("battery", sort="date")) == ["3", "2", "1"]
    assert names(app.keyword("battery", sort="date", until=parse_until("2026-01-02"))) == ["2", "1"]


def test_the_vocabulary_survives_damage_and_follows_appends(app, docs):
    log = write(docs / "a", prose(0, 400) + "Kubernetes\n")
    app.index(docs)
    path = app.current.folder / "vocabulary"
    path.write_bytes(path.read_bytes()[:-9] + b"\xff" * 9)
    app.restart()
    assert names(app.keyword("kubernetse")) == ["a"]
    append(log, "Langoustines\n")
    app.read_text(log)
    assert names(app.keyword("langou")) == ["a"]


def test_pairs_of_characters_from_two_words_do_not_count_against_a_passage(app, docs):
    write(docs / "a.txt", "奶奶说，饺子，猪肉，白菜，八分钟。\n")
    write(docs / "b.txt", GARDEN)
    app.index(docs)
    [whole], [lacking] = (app.keyword(text, explain=True) for text in ("猪肉白菜饺子", "牛肉韭菜饺子"))
    assert why(whole)["together"] > 0.5 > 10 * why(lacking)["together"]
    assert (whole["weak"], lacking["weak"]) == (False, True)
