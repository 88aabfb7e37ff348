"""The 40 questions of remembered.py that are kept for the final figure. They and their labels are model-written.

Don't read them, or tune on them, while working on how queries are understood.
"""

from datetime import timedelta

from mailbox_maker.people import (
    ACCOUNTANT,
    ANNA,
    ANNA_BERG,
    APRIL,
    BANK,
    BILL,
    BROADBAND,
    CARD,
    ENERGY,
    FATIMA,
    JOSE,
    KENJI,
    MARK,
    MAY,
    PRIYA,
    RENEE,
    SIOBHAN,
    TOM,
    TOM_LIND,
    WILL,
    ZOE,
)
from mailbox_maker.questions import Memory, Question
from mailbox_maker.things import Place, attachment


def questions(world):
    """Plant the answers and their lookalikes in the world, and return the questions by group."""
    groups = (people_and_kinds, topics, notes, documents, filters, traps)
    return {group.__name__.replace("_", " "): list(group(world, world.calendar)) for group in groups}


def people_and_kinds(world, calendar):
    """Questions with little or no topic."""
    when = calendar.last(6)
    file = attachment("doc0917.pdf", "Survey of the roof.", "Several slates have slipped.", "The chimney is sound.")
    mail = world.mail(SIOBHAN, when.day, "Here you go", "This is the one that I mentioned.", file)
    world.at_other_times(mail, when)
    world.from_others(mail, APRIL)
    world.mail(BILL, when.day, "Coffee?", "Did you get a PDF from Siobhán? Let's talk it over before June is out.")
    world.mail(SIOBHAN, when.day, "Umbrella", "I think that I left mine in your hall.")
    yield Question("that pdf I got from Siobhán last June", mail.file, Memory("Siobhán", kind="pdf", when=when))

    when = calendar.easter()
    file = attachment("stock.xlsx", "Item,Count,Room", "Chairs,24,Studio", "Screens,11,Store")
    mail = world.mail(RENEE, when.day, "Latest version", "This replaces the one that you have.", file)
    world.at_other_times(mail, when)
    world.mail(TOM, when.day, "Easter cover", "Renée keeps the Excel file of who is in. Tell her your days.")
    yield Question("excel file from Renee around Easter", mail.file, Memory("Renée", kind="sheet", when=when))

    when = calendar.season(10)
    mail = world.sent(ACCOUNTANT, when.day, "A question", "Can I put my new desk through the accounts as an expense?")
    world.at_other_times(mail, when)
    world.reply(mail, "Yes, if it is only used for work.")
    yield Question("my email to the accountant last autumn", mail, Memory("Nell", "Helen", when=when))

    when = calendar.months_ago(1)
    mail = world.mail(WILL, when.day, "Ta-da", "Finished at last.", attachment("DSC_5512.jpg"))
    world.at_other_times(mail, when)
    world.from_others(mail, FATIMA)
    yield Question("the picture Will emailed me last month", mail.file, Memory("Will", kind="picture", when=when))

    when = calendar.weekday(4)
    mail = world.mail(APRIL, when.day, "Small thing", "Do you still have my cake tin? No hurry.", cc=(BILL,))
    world.lookalike(mail, day=when.day - timedelta(4))
    world.from_others(mail, TOM_LIND)
    yield Question("what did April send me on Friday", mail, Memory("April", when=when))

    when = calendar.last_week()
    file = attachment("outline.docx", "Outline", "Begin with the problem, then the evidence, then the cost.")
    mail = world.sent(PRIYA, when.day, "First attempt", "Does this make sense to you?", file)
    world.at_other_times(mail, when)
    world.to_others(mail, TOM)
    world.lookalike(mail, sender=PRIYA, to=(mail.sender,))
    yield Question("Word document I emailed Priya last week", mail.file, Memory("Nell", "Priya", "word", when))

    when = calendar.last(2)
    file = attachment("final2.pptx", "Our customers", "Who pays, and who leaves", "Targets")
    mail = world.mail(MARK, when.day, "For the meeting", "Shout if anything is wrong.", file)
    world.at_other_times(mail, when)
    world.from_others(mail, MAY)
    yield Question("Mark's presentation from February", mail.file, Memory("Mark", kind="slides", when=when))

    when = calendar.months_ago(8)
    yield Question(f"the electricity bill that came in {when.day:%B}", world.monthly(ENERGY, when).file)

    when = calendar.months_ago(26)
    yield Question(f"credit card statement for {when.day:%b %Y}", world.monthly(CARD, when).file)


def topics(world, calendar):
    """Questions with a topic that several messages share."""
    when = calendar.two_years_ago()
    mail = world.mail(MAY, when.day, "Your back", "My osteopath is Dr Rowe, on Canal Street. She worked wonders.")
    world.at_other_times(mail, when)
    world.from_others(mail, JOSE)
    yield Question("the osteopath May recommended a couple of years ago", mail)

    day = calendar.days_ago(380).day
    mail = world.mail(
        TOM_LIND, day, "The boat", "The narrowboat is moored below the second bridge. It is the green one."
    )
    world.from_others(mail, TOM, BILL)
    world.reply(mail, "Thanks, Tom. I will look for a green narrowboat.")
    yield Question("Tom Lindqvist saying where the narrowboat is", mail)

    day = calendar.days_ago(290).day
    mail = world.sent(ZOE, day, "Sorry", "I can't come to the ceilidh after all, as I have sprained my ankle.")
    world.to_others(mail, WILL, ANNA_BERG, SIOBHAN)
    world.reply(mail, "Poor you. There will be another ceilidh.")
    yield Question("I told Zoë I couldn't make the ceilidh", mail)

    when = calendar.season(1)
    file = attachment("A-77.pdf", "Agreement for the hire of a storage unit.", "Forty pounds a month.", "Signatures.")
    mail = world.mail(FATIMA, when.day, "To sign", "Could you sign this and send it back?", file)
    world.at_other_times(mail, when)
    world.from_others(mail, ANNA_BERG)
    yield Question("storage unit contract, Fatima sent it last winter", mail.file)

    when = calendar.days_ago(1, slack=10)
    mail = world.mail(JOSE, when.day, "Alarm", "The fire drill is at eleven. We gather by the bicycle shed.")
    world.at_other_times(mail, when, 4)
    yield Question("yesterday's message from Jose about the fire drill", mail)

    when = calendar.days_ago(182, slack=100)
    body = "We have noticed a payment abroad that doesn't look like yours, and have stopped it. Please ring us."
    mail = world.mail(BANK, when.day, "Was this you?", body, saved_as="Saved mail/was this you.eml")
    world.at_other_times(mail, when, 2)
    yield Question("the bank warned me about a suspicious payment six months ago or so", mail)


def notes(world, calendar):
    when = calendar.weekday(3)
    note = world.note("Journal/{day} morning.md", when.day, "Woke early and cleared the inbox. Frost on the skylight.")
    earlier = when.day - timedelta(52)
    world.note("Journal/{day} morning.md", earlier, "Wrote a note to move Thursday's haircut.", modified=when.day)
    yield Question("the note I wrote on Thursday", note, Memory(kind="note", when=when))

    text = "Residents' meeting. The lift, the stairwell lights and the service charge, again."
    meetings = {
        months: world.note("Home/{day} residents.md", calendar.months_ago(months).day, text) for months in (2, 6, 10)
    }
    yield Question(f"residents meeting back in {meetings[6].day:%B}", meetings[6])

    text = "Cello lesson. Scales, then the slow movement. Keep the bow arm loose."
    lessons = {
        months: world.note(f"Cello/{name}.md", calendar.months_ago(months).day, text, ("hobby",))
        for name, months in (("bowing", 3), ("scales", 7), ("practice", 11))
    }
    yield Question("cello lesson notes from three months ago", lessons[3])

    day = calendar.days_ago(170).day
    note = world.note("Volunteering/Contacts.md", day, "Ring Sam on 0113 496 0101, or Lee on 0113 496 0102.")
    world.note("Home/Contacts.md", day, "Ring Pat on 0113 496 0103, or Ash on 0113 496 0104.")
    world.note("Work/Contacts.md", day, "Ring Kit on 0113 496 0105, or Ray on 0113 496 0106.")
    yield Question("phone numbers I keep under volunteering", note)


def documents(world, calendar):
    """Questions over the files that aren't generated, whose dates are fixed."""
    yield Question("garage bill, autumn 2023", Place("Documents/Car/Garage/invoice 2023.txt"))
    yield Question("Mum's email from December 2024", Place("Mail/Archive 2024.mbox", "message 7"))
    yield Question("diary entry at the end of August 2025", Place("vault/Daily/2025-08-30.md"))
    yield Question("the spreadsheet in my Money folder", Place("Documents/Money/subscriptions.csv"))
    yield Question("message I had from Paco in October 2025", Place("Mail/2025-10-20 Paco.eml"))
    yield Question("write-up of the incident in May 2025", Place("vault/Work/Incidents/2025-05-21 tracking.md"))
    yield Question("text file on my desktop about moving house", Place("Desktop/quotes.txt"))
    yield Question("mould letter I saved in Feb 2025", Place("Documents/Letters/damp letter FINAL.txt"))


def filters(world, calendar):
    """Questions with filters. Their lookalikes may have a filter's words in the text, and still not pass it."""
    day = calendar.days_ago(450).day
    file = attachment("rota.xlsx", "Week,Dishwasher duty", "One,Design", "Two,Sales")
    mail = world.mail(KENJI, day, "Fair shares", "See what you think.", file)
    world.from_others(mail, TOM, MAY)
    world.lookalike(mail, file=attachment("rota.pdf", *file.texts))
    world.mail(MARK, day, "Dishwasher", "Type your name in the dishwasher xlsx from Kenji.")
    yield Question("dishwasher type:xlsx from:kenji", mail.file)

    mail = world.sent(BILL, day, "Ladder", "May I have your long ladder on Saturday, to reach the gutter?")
    world.to_others(mail, WILL, TOM_LIND)
    world.reply(mail, "The ladder is behind the shed.")
    world.sent(APRIL, day, "Ladder", "If you need to borrow a ladder, talk to Bill.")
    yield Question("borrow ladder to:bill", mail)

    mail = world.mail(ANNA, calendar.days_ago(560).day, "Internship", "A student joins us for eight weeks.")
    world.lookalike(mail, subject="New face", body="The internship is agreed. The internship lasts eight weeks.")
    world.from_others(mail, PRIYA)
    world.mail(MAY, mail.day, "Internship", "Any news from Anna on the subject of the internship?")
    yield Question("from:anna subject:internship", mail)

    when = calendar.months_ago(17)
    after, before = when.day.replace(day=2), when.day.replace(day=27)
    yield Question(f"from:fibrely after:{after} before:{before}", world.monthly(BROADBAND, when))

    day = calendar.days_ago(125).day
    mail = world.mail(ANNA_BERG, day, "Beehive", "The bees have settled in.", attachment("IMG_0877.jpg"))
    for days in (45, 260, 700):
        world.lookalike(mail, day=calendar.days_ago(days).day, file=None)
    yield Question("bees has:attachment", mail)

    note = world.note("Ideas/Ferry.md", day, "The night ferry to Rotterdam, with bicycles.", ("someday",))
    world.note("Home/Ferry.md", day, "Frame the poster of the night ferry.", ("home",))
    world.note("Work/Ferry.md", day, "The night ferry company wants a new booking page.", ("work",))
    world.note("Home/Luggage.md", day, "Someday I must take the night ferry tag off my bag.", ("home",))
    yield Question("night ferry tag:someday", note)

    world.note("Home/Dog bills.md", day, "The vet put the wrong name in the invoice after the visit.")
    yield Question("name:invoice in:vet after:2025-01", Place("Documents/Vet/invoice 2025-08.txt"))
    world.note("Work/Reading.md", day, "Read about HTML type sizes in the car.")
    yield Question("in:car type:html", Place("Documents/Car/Insurance schedule 2025.html"))


def traps(world, calendar):
    """Questions in which a month, a name, a kind or a year is the topic."""
    september = calendar.last(9).day
    mail = world.mail(APRIL, september, "Music", "The organist will play the Radetzky March as everyone goes out.")
    world.mail(WILL, calendar.last(3).day, "Recital", "The organist is playing Bach at lunchtime, if you are free.")
    yield Question("which march is the organist playing", mail)

    mail = world.mail(BILL, september, "Tickets", "I have two spare seats to see Brian May at the arena.")
    world.mail(MAY, calendar.last(5).day, "Concert", "Brian in the post room is selling tickets for his concert.")
    yield Question("Brian May tickets", mail)

    mail = world.mail(ZOE, calendar.days_ago(340).day, "Tolstoy", "I finished Anna Karenina, and cried on the bus.")
    world.mail(ANNA_BERG, calendar.days_ago(335).day, "Reading", "I have finished my novel. What should I read next?")
    yield Question("who finished reading Anna Karenina", mail)

    body = "If a spreadsheet won't open because it is locked, save a copy and use that."
    mail = world.mail(TOM, calendar.days_ago(660).day, "Worth knowing", body)
    file = attachment("doors.xlsx", "Door,State", "Front,open", "Store,locked")
    world.mail(MARK, calendar.days_ago(650).day, "Doors", "This says which are locked at night.", file)
    yield Question("what to do when a spreadsheet is locked", mail)

    year = calendar.today.year - 2
    body = f"The van that I am selling is a {year} Berlingo, with one owner and a tow bar."
    mail = world.mail(FATIMA, calendar.days_ago(65).day, "For sale", body)
    world.mail(BILL, calendar.two_years_ago().day, "Van", "We hired a Berlingo for the move. It was just big enough.")
    yield Question(f"{year} Berlingo for sale", mail)
