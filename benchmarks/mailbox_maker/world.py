"""Gathers the planted mail and notes, and surrounds them with everyday ones."""

import random
from dataclasses import replace
from datetime import timedelta

from . import everyday
from .people import AIRLINE, COLLEAGUES, DIGEST, FRIENDS, ME, SHOP, WEEKLY
from .things import Mail, Note, attachment
from .times import Calendar

MESSAGES = 2000
DAYS = 3 * 365


class World:
    """The mail and the notes. Nothing is on disk until `saving.write`."""

    def __init__(self, today, seed=27):
        self.calendar = Calendar(today)
        self.random = random.Random(seed)
        self.mails = []
        self.notes = []
        self._monthly = {}
        self._add_monthly_mail()

    def mail(self, sender, day, subject, body, file=None, **more):
        self.mails.append(Mail(sender, day, subject, body, file, **more))
        return self.mails[-1]

    def sent(self, recipient, day, subject, body, file=None, **more):
        return self.mail(ME, day, subject, body, file, to=(recipient,), **more)

    def reply(self, mail, body):
        self.mails.append(self._reply_to(mail, body))
        return self.mails[-1]

    def lookalike(self, mail, **changes):
        """Add the same message again, but for the changes."""
        copied_file = mail.file and replace(mail.file)
        self.mails.append(replace(mail, **{"file": copied_file, "saved_as": None, **changes}))

    def at_other_times(self, mail, period, count=3):
        for day in self.days_outside(period, count):
            self.lookalike(mail, day=day)

    def from_others(self, mail, *senders):
        for sender in senders:
            self.lookalike(mail, sender=sender)

    def to_others(self, mail, *recipients):
        for recipient in recipients:
            self.lookalike(mail, to=(recipient,))

    def monthly(self, sender, period):
        """Return the statement, payslip or bill that came in the period's month."""
        return self._monthly[sender, period.day.replace(day=1)]

    def note(self, path, day, text, tags=(), modified=None):
        """Add a note. "{day}" in its path stands for its date. By default it was last saved on some later day."""
        modified = modified or self._any_day(within=(self.calendar.today - day).days)
        self.notes.append(Note(f"Notes/{path.format(day=day)}", day, text, tags, modified))
        return self.notes[-1]

    def days_outside(self, period, count, within=DAYS):
        days = []
        while len(days) < count:
            day = self._any_day(within)
            if day not in period and day not in days:
                days.append(day)
        return days

    def finish(self, questions):
        """Drop the rivals of the questions' answers, and fill the mailbox up with everyday mail."""
        answers = [question.answer for question in questions]
        memories = [question.memory for question in questions if question.memory]

        def is_harmless(thing):
            return not any(memory.fits(thing) for memory in memories)

        self._add_everyday_notes()
        self._add_newsletters()
        self.notes = [note for note in self.notes if note in answers or is_harmless(note)]
        self.mails = [mail for mail in self.mails if mail in answers or mail.file in answers or is_harmless(mail)]
        while len(self.mails) < MESSAGES:
            thread = self._everyday_thread()[: MESSAGES - len(self.mails)]
            if all(map(is_harmless, thread)):
                self.mails += thread
        # Without the shuffle an answer would precede its lookalikes of the same day, and win every tie.
        self.random.shuffle(self.mails)
        self.mails.sort(key=lambda mail: (mail.day, mail.depth))

        for question in questions:
            if question.memory:
                fitting = [thing for thing in self.mails + self.notes if question.memory.fits(thing)]
                if len(fitting) != 1:
                    raise ValueError(f"{len(fitting)} things fit {question.text!r} on {self.calendar.today}")

    def _any_day(self, within=DAYS):
        return self.calendar.days_ago(self.random.randint(1, within)).day

    def _filled(self, *templates):
        """Fill the templates' blanks, the same way in each."""
        blanks = {name: self.random.choice(words) for name, words in everyday.BLANKS.items()}
        blanks["amount"] = f"{self.random.uniform(20, 190):.2f}"
        blanks["number"] = self.random.randint(10000, 99999)
        return [template.format(**blanks) for template in templates]

    def _templated(self, sender, day, template, **more):
        subject, body, *file = self._filled(*template)
        return Mail(sender, day, subject, body, attachment(*file) if file else None, **more)

    def _reply_to(self, mail, body):
        day = min(mail.day + timedelta(self.random.randint(0, 2)), self.calendar.days_ago(1).day)
        subject = "Re: " + mail.subject.removeprefix("Re: ")
        return Mail(mail.to[0], day, subject, body, to=(mail.sender,), cc=mail.cc, replies_to=mail)

    def _add_monthly_mail(self):
        for months in range(1, 37):
            month = self.calendar.months_ago(months).day.replace(day=1)
            for sender, template in everyday.MONTHLY.items():
                mail = self._templated(sender, month.replace(day=self.random.randint(10, 20)), template)
                self._monthly[sender, month] = mail
                self.mails.append(mail)

    def _add_newsletters(self):
        for sender, every, stories in ((WEEKLY, 9, everyday.LOCAL_NEWS), (DIGEST, 21, everyday.DESIGN_NEWS)):
            for issue, days in enumerate(range(DAYS, 0, -every), 1):
                chosen = self._filled(*self.random.sample(stories, 3))
                body = "\n\n".join([*chosen, "You get this because you subscribed. Unsubscribe at any time."])
                self.mail(sender, self.calendar.days_ago(days).day, f"{sender.name}, number {issue}", body)

    def _add_everyday_notes(self):
        for days in self.random.sample(range(1, 365), 30):
            text = " ".join(self._filled(*self.random.sample(everyday.JOURNAL, 3)))
            self.note("Journal/{day}.md", self.calendar.days_ago(days).day, text)
        for name, tags, text in everyday.TOPIC_NOTES:
            self.note(name, self._any_day(365), text, tags)

    def _everyday_thread(self):
        people, templates = self.random.choices(everyday.THREADS, weights=everyday.THREAD_WEIGHTS)[0]
        other, *rest = self.random.sample(people, min(len(people), self.random.choice((1, 1, 2, 3))))
        is_automatic = other in (AIRLINE, SHOP)
        sender, recipient = other, ME
        if other in COLLEAGUES + FRIENDS and self.random.random() < 0.3:
            sender, recipient = ME, other
        template = self.random.choice(templates)
        thread = [self._templated(sender, self._any_day(), template, to=(recipient, *rest[:1]), cc=tuple(rest[1:]))]
        while not is_automatic and len(thread) < 4 and self.random.random() < 0.45:
            thread.append(self._reply_to(thread[-1], *self._filled(self.random.choice(everyday.REPLIES))))
        return thread
