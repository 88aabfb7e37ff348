import pytest
from support import names, write

from hare_cli.search.fixtures import asks_for_tests, is_a_test

TESTS = (
    "p/tests/support.py p/test_retry.py p/retry_test.go p/src/retry.spec.ts p/RetryTest.java p/__tests__/a.js "
    "p/conftest.py p/testdata/a.json p/tests/fixtures/page.html p/fixtures/users.py"
)
OTHERS = (
    "p/retry.py p/contest.py p/latest.go p/school/tests/algebra.md p/blood_test.pdf p/club/fixtures/2024.csv "
    "tests/retry.py p/spec/design.md"
)


def test_only_a_programs_tests_and_fixtures_count():
    assert [name for name in (TESTS + " " + OTHERS).split() if is_a_test(name)] == TESTS.split()


def test_only_a_whole_word_or_a_part_of_an_identifier_asks_for_tests():
    assert all(map(asks_for_tests, ["unit TESTS for retry", "RetryTest", "test_retry", "assertEqual", "the spec"]))
    assert not any(map(asks_for_tests, ["special case", "a specific error", "latest", "testament", "mockingbird"]))


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_code_comes_before_its_tests_unless_they_are_asked_for(app, docs, mode):
    write(docs / "net.py", "def pause(attempt):\n    # Back off before the retry.\n    return 2**attempt\n")
    write(
        docs / "tests/checks.py",
        "def check():\n    # A retry must back off, and back off more.\n    pause(3)\n",
    )
    app.index(docs)
    assert names(app.query("retry back off", mode=mode)) == ["net.py", "checks.py"]
    assert names(app.query("test that a retry backs off", mode=mode))[0] == "checks.py"
