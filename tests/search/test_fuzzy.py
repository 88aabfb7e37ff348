"""Names that are found by scattered letters."""

import random

import pytest

from hare_cli.search.fuzzy import Names


def found(letters, *paths):
    """Return the names that fit, the best first and with their letters in brackets, and how many fit closely."""
    names = [path.rpartition("/")[2] for path in paths]
    fits = Names([path.removesuffix(name) for path, name in zip(paths, names, strict=True)], names).fits(letters)
    shown = []
    for rank, number in enumerate(fits.numbers):
        name = names[number]
        for start, end in reversed(fits.marks(rank)):
            name = f"{name[:start]}[{name[start:end]}]{name[end:]}"
        shown.append(name)
    return shown, fits.close


@pytest.mark.parametrize(
    ("letters", "paths", "expected", "close"),
    [
        ("txrt", ["next report", "Tax return", "tax"], ["[T]a[x] [r]e[t]urn"], 1),
        ("port", ["report", "Post or tax", "port"], ["[port]", "[P]ost [or] [t]ax", "re[port]"], 2),
        ("pv99", ["PDFViewer1999"], ["[P]DF[V]iewer1[99]9"], 1),
        ("vetinv", ["car/invoice", "vet/invoice"], ["[inv]oice"], 1),
        ("vet", ["vet/invoice", "Vet bill"], ["[Vet] bill", "invoice"], 1),
        ("pdf KUND", ["Kündigung.pdf"], ["[Künd]igung.[pdf]"], 1),
        ("报表", ["年度报告表\udcff😀"], ["年度[报]告[表]\udcff😀"], 1),
        ("a", [], [], 0),
    ],
)
def test_the_best_fit_comes_first(letters, paths, expected, close):
    assert found(letters, *paths) == (expected, close)


def test_exactly_the_names_with_the_letters_in_order_fit():
    rng = random.Random(0)
    names = ["".join(rng.choices("abcAB 1.", k=rng.randrange(12))) for _ in range(300)]
    table = Names(["" for _ in names], names)
    for _ in range(40):
        letters = "".join(rng.choices("abc1.", k=rng.randint(1, 5)))
        fits = table.fits(letters)
        remains = [iter(name.lower()) for name in names]
        assert sorted(fits.numbers) == [n for n, rest in enumerate(remains) if all(one in rest for one in letters)]
        for rank, number in enumerate(fits.numbers):
            assert "".join(names[number][start:end] for start, end in fits.marks(rank)).lower() == letters
