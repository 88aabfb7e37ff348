"""Tells a program's tests and their fixtures from the code that they test, by the names that programmers give them."""

import re
from functools import lru_cache

from hare_cli.text.formats import CODE, format_of
from hare_cli.text.names import file_stem

_TEST_FOLDERS = frozenset(["test", "tests", "testing", "__tests__", "spec", "specs", "e2e", "test-d"])
_FIXTURE_FOLDERS = frozenset(["testdata", "test_data", "test-data", "__fixtures__", "__snapshots__", "__mocks__"])
_TEST_STEM = re.compile(r"^(?:test_|conftest$|tests?$)|[._-](?:tests?|spec)$|[a-z0-9](?:Tests?|Spec)$")
_WORD_FOR_TESTS = re.compile(r"(?:unit)?test(?:s|ing|ed)?|specs?|fixtures?|mock(?:s|ed|ing)?|assert(?:s|ed|ions?)?")
_WORD_OR_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # An identifier such as RetryTest has two parts.


@lru_cache(maxsize=20_000)
def is_a_test(name: str) -> bool:
    """Say whether a file, named with its folders, is a program's test or fixture.

    A document is not one merely for lying in a folder called "tests", where a teacher would keep it.
    """
    folders = {folder.lower() for folder in name.split("/")[1:-1]}  # The first is the one that the user named.
    is_among_tests = not folders.isdisjoint(_TEST_FOLDERS)
    if not folders.isdisjoint(_FIXTURE_FOLDERS) or (is_among_tests and "fixtures" in folders):
        return True
    return format_of(name) is CODE and (
        is_among_tests or "fixtures" in folders or bool(_TEST_STEM.search(file_stem(name)))
    )


def asks_for_tests(query: str) -> bool:
    return any(_WORD_FOR_TESTS.fullmatch(word.lower()) for word in _WORD_OR_PART.findall(query))
