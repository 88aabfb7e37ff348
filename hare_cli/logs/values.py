"""Finds a record's fields by name: those of its format, its key=value pairs, and its status, duration and user."""

import re
from collections import defaultdict
from collections.abc import Mapping

from hare_cli.words.folding import without_codes

from .grouping import Record
from .outcomes import durations_in, http_statuses_in
from .quantities import DURATION, with_its_unit
from .records import Fields

Values = dict[str, list[str]]  # by each field's name, in lower case

COMMON_FIELDS = ("level", "status", "duration", "user")  # Any log may have these.
# These three have many names, and are often written with none.
_OTHER_NAMES = {
    "status": re.compile(r"(?:http_?)?status(?:_?code)?|response_?code").fullmatch,
    "duration": re.compile(
        r"(?:duration|elapsed|latency|took|(?:query|request|response)_?time)(?:_?(?:[nmu]?s|millis|secs?|seconds))?"
    ).fullmatch,
    "user": re.compile(r"(?:remote_?)?user(?:[_.]?name)?").fullmatch,
}
# Each of a field's names has one of these in it.
_IN_OTHER_NAMES = {"status": ("status", "code"), "duration": ("duration", "elapsed", "latency", "took", "time")}
_PAIR = re.compile(
    rf"""(?<![\w.-])(?P<name>[^\W\d][\w.-]{{0,60}})(?:=|:\ +)
    (?:"(?P<quoted>(?:[^"\\]|\\.)*)"|'(?P<single>[^']*)'|(?P<bare>{DURATION}(?![^\s,;)\]])|[^\s,;&"]+(?<!:)(?!:)))""",
    re.VERBOSE,
)
_USER = re.compile(r"""(?i)\buser ['"]?([\w.$-]*[\w$])|\b(?:for|by) ([\w.$-]+)(?= from | on |\(uid)""")
_LONGEST_READ = 20_000  # characters


def values_of(record: Record, only: str | None = None) -> Values:
    """Return the values of each of a record's fields. A duration comes with its unit if that is known.

    With `only`, just the field of that name is sure to be there, which is quicker.
    """
    fields, _ = record.parts()
    text = without_codes(record.text[:_LONGEST_READ])
    said = fields.message if fields.is_object else text  # An object's own keys are among its named fields.
    units = {name: unit for format in fields.formats for name, unit in format.entry.units.items()}
    pairs = []
    if only is None or any(part in said.lower() for part in _IN_OTHER_NAMES.get(only, (only,))):
        pairs = [(pair["name"], pair["quoted"] or pair["single"] or pair["bare"]) for pair in _PAIR.finditer(said)]

    values: Values = defaultdict(list)
    for name, value in [*fields.named, *pairs]:
        if value:
            _add(values, name, value, units)
    values |= _of_its_header(fields)
    if only in (None, "status") and "status" not in values:
        values["status"] = http_statuses_in(said)
    if only in (None, "duration") and "duration" not in values:
        values["duration"] = [duration.written for duration in durations_in(said)]
    if only in (None, "user") and "user" not in values:
        values["user"] = [after_user or after_for for after_user, after_for in _USER.findall(said)]
    return {name: found for name, found in values.items() if found}


def _add(values: Values, name: str, value: str, units: Mapping[str, str]) -> None:
    """Add a value under its name, under the last part of a dotted name, and under any common name that it has."""
    lowered = name.lower()
    value = value + units[lowered] if lowered in units and value[-1].isdigit() else with_its_unit(value, name)
    names = {lowered, lowered.rpartition(".")[2]}
    names |= {common for common, matches in _OTHER_NAMES.items() if any(map(matches, names))}
    for known_as in names:
        values[known_as].append(value)


def _of_its_header(fields: Fields) -> Values:
    """Return the level, the source and the message as hsearch has understood them, in place of what was written."""
    header = {"level": fields.level, "source": fields.source, "message": fields.message}
    return {name: [value] if value else [] for name, value in header.items()}
