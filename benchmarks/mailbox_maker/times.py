"""Rough times, as people name them."""

from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta


@dataclass(frozen=True)
class Period:
    """A rough time: a day that is surely in it, and the spans that anyone might take it to cover."""

    day: date
    spans: tuple[tuple[date, date], ...]

    def __contains__(self, day):
        return any(first <= day <= last for first, last in self.spans)


def around(day, slack):
    return Period(day, ((day - timedelta(slack), day + timedelta(slack)),))


class Calendar:
    """What people's phrases for times mean on a given day."""

    def __init__(self, today):
        self.today = today

    def days_ago(self, days, slack=0):
        return around(self.today - timedelta(days), slack)

    def months_ago(self, months):
        """A calendar month, with a few days on either side."""
        return around(self.today + relativedelta(months=-months, day=14), 22)

    def last(self, month):
        """As in "last March": the latest that is over."""
        year = self.today.year if month < self.today.month else self.today.year - 1
        return self._yearly(date(year, month, 14), 35)

    def season(self, middle_month):
        """As in "in the summer", whose middle month is 7: the latest that is over."""
        day = date(self.today.year, middle_month, 15)
        while day + timedelta(50) > self.today:
            day -= relativedelta(years=1)
        return self._yearly(day, 75)

    def before_christmas(self):
        year = self.today.year if self.today > date(self.today.year, 12, 25) else self.today.year - 1
        return self._yearly(date(year, 12, 17), 50)

    def easter(self):
        day = easter(self.today.year)
        if day + timedelta(7) > self.today:
            day = easter(self.today.year - 1)
        return self._yearly(day - timedelta(2), 60)

    def last_week(self):
        thursday = self.today - timedelta(self.today.weekday() + 4)
        return around(thursday, 10)

    def weekday(self, number):
        """As in "on Tuesday" or "last Tuesday". Some people mean the week before by that, so it is kept clear too."""
        day = self.today - timedelta((self.today.weekday() - number - 1) % 7 + 1)
        return Period(day, tuple((day + timedelta(shift), day + timedelta(shift)) for shift in (-7, 0, 7)))

    def last_year(self):
        return Period(date(self.today.year - 1, 9, 10), ((date(self.today.year - 2, 7, 1), self.today),))

    def two_years_ago(self):
        day = self.today - relativedelta(years=2)
        return Period(day, (*around(day, 200).spans, (date(day.year, 1, 1), date(day.year, 12, 31))))

    @staticmethod
    def _yearly(day, slack):
        """People differ over which year "last" means, so the years on either side are kept clear too."""
        return Period(day, tuple(around(day + relativedelta(years=shift), slack).spans[0] for shift in (-1, 0, 1)))
