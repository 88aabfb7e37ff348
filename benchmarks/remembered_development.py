"""The 40 questions of remembered.py that are for working with. They and their labels are model-written."""

from datetime import timedelta

from mailbox_maker.people import (
    ACCOUNTANT,
    AIRLINE,
    ANNA,
    ANNA_BERG,
    APRIL,
    BANK,
    BILL,
    FATIMA,
    JOSE,
    KENJI,
    LANDLORD,
    MARK,
    MAY,
    PAYROLL,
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
    when = calendar.last(3)
    file = attachment("scan0042.pdf", "Floor plan of the new studio.", "Desks face the windows.", "Fire exits.")
    mail = world.mail(ANNA, when.day, "As promised", "Here it is. Tell me what you think.", file)
    world.at_other_times(mail, when)
    world.from_others(mail, KENJI)
    world.mail(TOM, when.day, "Lunch?", "Lunch on Friday? We can go over the PDF that Anna sent, and plan for March.")
    world.mail(ANNA, when.day, "Parking", "The car park is shut all week, so come by bus.")
    yield Question("the PDF Anna sent last March", mail.file, Memory("Anna", kind="pdf", when=when))

    when = calendar.before_christmas()
    file = attachment("forecast v3.xlsx", "Quarter,Income,Costs", "First,81000,64000", "Second,92000,70500")
    mail = world.mail(PRIYA, when.day, "Numbers", "The latest numbers are attached.", file)
    world.at_other_times(mail, when)
    world.mail(MARK, when.day, "Christmas party", "Priya has a spreadsheet of who eats what. Tell her by Friday.")
    yield Question("spreadsheet Priya sent me before Christmas", mail.file, Memory("Priya", kind="sheet", when=when))

    when = calendar.season(7)
    mail = world.sent(LANDLORD, when.day, "Kitchen tap", "The tap in the flat drips all night. Could you send someone?")
    world.at_other_times(mail, when)
    world.reply(mail, "I will send a plumber this week.")
    yield Question("what I wrote to the landlord in the summer", mail, Memory("Nell", "Gordon", when=when))

    when = calendar.last_week()
    mail = world.mail(ZOE, when.day, "Look", "I thought that you would like this.", attachment("IMG_2207.jpg"))
    world.at_other_times(mail, when)
    world.from_others(mail, BILL)
    yield Question("photo zoe sent last week", mail.file, Memory("Zoë", kind="picture", when=when))

    when = calendar.weekday(1)
    mail = world.mail(MARK, when.day, "Quick one", "Could you ring the printers about the banners?", cc=(TOM,))
    world.lookalike(mail, day=when.day - timedelta(4))
    world.from_others(mail, RENEE)
    yield Question("Mark's email on Tuesday", mail, Memory("Mark", when=when))

    when = calendar.months_ago(1)
    file = attachment("draft.pptx", "Who we are", "Three ways to grow", "What we need from you")
    mail = world.sent(JOSE, when.day, "Have a look", "Is this too long for twenty minutes?", file)
    world.at_other_times(mail, when)
    world.to_others(mail, KENJI)
    world.lookalike(mail, sender=JOSE, to=(mail.sender,))
    yield Question("slides I sent to José last month", mail.file, Memory("Nell", "José", "slides", when))

    when = calendar.last(10)
    file = attachment("house style.docx", "House style", "Use short sentences, and only one typeface.")
    mail = world.mail(MAY, when.day, "For your comments", "This is a first go. Be honest.", file)
    world.at_other_times(mail, when)
    world.from_others(mail, TOM)
    yield Question("word doc from May Chen, back in October", mail.file, Memory("May", kind="word", when=when))

    when = calendar.months_ago(7)
    yield Question(f"my payslip from last {when.day:%B}", world.monthly(PAYROLL, when).file)

    when = calendar.months_ago(20)
    yield Question(f"Fenwick statement {when.day:%B %Y}", world.monthly(BANK, when).file)


def topics(world, calendar):
    """Questions with a topic that several messages share."""
    when = calendar.two_years_ago()
    mail = world.mail(BILL, when.day, "Piano", "The man who tunes ours is called Abbott. He charges sixty pounds.")
    world.at_other_times(mail, when)
    world.from_others(mail, FATIMA)
    yield Question("Bill told me about a piano tuner two years ago", mail)

    day = calendar.days_ago(410).day
    mail = world.mail(ANNA_BERG, day, "Keys", "The key to the beach hut is in the box by the door. The code is 4471.")
    world.from_others(mail, ANNA, SIOBHAN)
    world.reply(mail, "Thanks, Anna. I will put the beach hut key back afterwards.")
    yield Question("how to get into the beach hut, from Anna Berg", mail)

    day = calendar.days_ago(230).day
    mail = world.sent(
        SIOBHAN, day, "A favour", "Could I borrow your sewing machine for a week? I have curtains to hem."
    )
    world.to_others(mail, APRIL, ZOE, FATIMA)
    world.reply(mail, "Of course, the sewing machine is yours.")
    yield Question("when I asked Siobhan to lend me her sewing machine", mail)

    when = calendar.season(4)
    file = attachment("Q-1182.pdf", "Quotation for fitted oak bookshelves.", "Timber 420. Labour 610.", "Terms.")
    mail = world.mail(WILL, when.day, "What it would cost", "I have priced it up for you.", file)
    world.at_other_times(mail, when)
    world.from_others(mail, TOM_LIND)
    yield Question("the quote for shelves that Will sent in the spring", mail.file)

    when = calendar.days_ago(21, slack=20)
    mail = world.mail(KENJI, when.day, "Laptops", "Everyone's laptop must be encrypted. It takes about an hour.")
    world.at_other_times(mail, when, 4)
    yield Question("kenji about encrypting laptops, about three weeks ago", mail)

    when = calendar.last_year()
    body = "We are sorry that your suitcase was delayed. We will refund what you spent on essentials."
    mail = world.mail(AIRLINE, when.day, "Your claim", body, saved_as="Saved mail/claim.eml")
    world.at_other_times(mail, when, 2)
    yield Question("email from the airline last year about my late luggage", mail)


def notes(world, calendar):
    when = calendar.weekday(1)
    note = world.note("Journal/{day} evening.md", when.day, "Sketched the new icons. The train home was cancelled.")
    earlier = when.day - timedelta(45)
    world.note("Journal/{day} evening.md", earlier, "Tuesday's class is off. Sorted my notes.", modified=when.day)
    yield Question("my notes from last Tuesday", note, Memory(kind="note", when=when))

    text = "Retro. Went well: pairing. Went badly: late feedback. Try: shorter reviews."
    retros = {months: world.note("Work/{day} retro.md", calendar.months_ago(months).day, text) for months in (1, 4, 9)}
    yield Question(f"retro notes from {retros[4].day:%B}", retros[4])

    text = "Pottery class. Centred the clay at last, and trimmed two bowls."
    classes = {
        months: world.note(f"Pottery/{name}.md", calendar.months_ago(months).day, text, ("hobby",))
        for name, months in (("bowls", 1), ("wheel", 5), ("trimming", 8))
    }
    yield Question("what I jotted down about pottery last month", classes[1])

    day = calendar.days_ago(150).day
    note = world.note("Allotment/Jobs.md", day, "Buy a padlock, a hose and twine.")
    world.note("Home/Jobs.md", day, "Buy a doormat, bulbs and glue.")
    world.note("Work/Jobs.md", day, "Buy a monitor arm, pens and a cable.")
    yield Question("list of things to buy in my allotment folder", note)


def documents(world, calendar):
    """Questions over the files that aren't generated, whose dates are fixed."""
    yield Question("vet invoice from August 2024", Place("Documents/Vet/invoice 2024-08.txt"))
    yield Question("the email Owen sent in summer 2024", Place("Mail/Archive 2024.mbox", "message 3"))
    yield Question("my daily note from early May 2025", Place("vault/Daily/2025-05-06.md"))
    yield Question("csv in the Flat folder with the gas numbers", Place("Documents/Flat/meter readings.csv"))
    yield Question("what Carmen wrote to me in September 2025", Place("Mail/2025-09-03 Carmen.eml"))
    yield Question("standup on 9 April 2025", Place("vault/Work/Standups/2025-04-09.md"))
    yield Question("that web page in my downloads", Place("Downloads/article.html"))
    yield Question("one to one with Gareth, June 2025", Place("vault/Work/1-1s/Gareth 2025-06.md"))


def filters(world, calendar):
    """Questions with filters. Their lookalikes may have a filter's words in the text, and still not pass it."""
    day = calendar.days_ago(320).day
    file = attachment("policy.pdf", "Cycle to work scheme.", "The studio lends you the price of a bicycle.")
    mail = world.mail(RENEE, day, "New benefit", "The details are attached.", file)
    world.from_others(mail, PRIYA, MARK)
    world.lookalike(mail, file=attachment("policy.docx", *file.texts))
    world.mail(TOM, day, "Bicycle", "The PDF from Renée says which type of bicycle we can have.")
    yield Question("from:renee type:pdf bicycle", mail.file)

    mail = world.sent(FATIMA, day, "Choir", "Rehearsal has moved to the church hall. Bring the Fauré.")
    world.to_others(mail, APRIL, BILL)
    world.reply(mail, "See you at the rehearsal.")
    world.sent(WILL, day, "Rehearsal", "Could you give a lift to Fatima after the rehearsal?")
    yield Question("to:fatima rehearsal", mail)

    mail = world.mail(TOM, calendar.days_ago(500).day, "Offsite", "We have the barn for two days, with lunch.")
    world.lookalike(mail, subject="Room booking", body="For the offsite we have the barn. The offsite has lunch.")
    world.from_others(mail, JOSE)
    world.mail(MARK, mail.day, "Offsite", "On the subject of the offsite, I am waiting to hear from Tom.")
    yield Question("subject:offsite from:tom", mail)

    day = calendar.months_ago(14).day
    mail = world.mail(ACCOUNTANT, day, "Mileage", "You can claim for each mile driven to a client.")
    for months in (3, 8, 11, 17, 22, 30):
        world.lookalike(mail, day=calendar.months_ago(months).day)
    after, before = calendar.months_ago(16).day, calendar.months_ago(12).day
    yield Question(f"mileage claim after:{after:%Y-%m} before:{before:%Y-%m}", mail)

    day = calendar.days_ago(95).day
    mail = world.mail(APRIL, day, "Kayaking", "We are on for the kayaks.", attachment("IMG_0310.jpg"))
    for days in (30, 200, 640):
        world.lookalike(mail, day=calendar.days_ago(days).day, file=None)
    yield Question("has:attachment kayaking", mail)

    note = world.note("Ideas/Lamp.md", day, "A lamp made from copper pipe.", ("gifts",))
    world.note("Home/Lamp.md", day, "The copper lamp needs a new switch.", ("repairs",))
    world.note("Work/Lamp.md", day, "A copper lamp for the reception desk.", ("work",))
    world.note("Home/Wrapping.md", day, "Wrap and tag the gifts, but not the copper lamp.", ("lists",))
    yield Question("tag:gifts copper lamp", note)

    world.note("Home/Papers.md", day, "Put my name in the tax summary before filing it.")
    yield Question("in:tax name:summary before:2025-06", Place("Documents/Money/Tax/2023-24/summary.txt"))
    world.note("Home/Dog.md", day, "Weigh Biscuit, and type it in the CSV.")
    yield Question("type:csv in:biscuit", Place("vault/Biscuit/weight.csv"))


def traps(world, calendar):
    """Questions in which a month, a name, a kind or a year is the topic."""
    november = calendar.last(11).day
    mail = world.mail(FATIMA, november, "Saturday", "The climate march sets off from the town hall. Bring a placard.")
    world.mail(BILL, calendar.last(3).day, "Talk", "There is a talk on the climate at the library. It starts at seven.")
    yield Question("where does the climate march start", mail)

    mail = world.mail(SIOBHAN, november, "Careful", "The label on those flapjacks says that they may contain peanuts.")
    world.mail(MAY, calendar.last(5).day, "Snacks", "There are peanuts and crisps in the kitchen.")
    yield Question("may contain peanuts", mail)

    mail = world.mail(KENJI, calendar.days_ago(270).day, "Collection", "Anna's leaving present is a telescope.")
    world.mail(ANNA, calendar.days_ago(265).day, "Leaving early", "I am leaving at four, to buy my niece a present.")
    yield Question("what are we getting Anna as a leaving present", mail)

    mail = world.mail(
        JOSE, calendar.days_ago(600).day, "A tip", "To shrink a PDF that is too big, export it at 150 dpi."
    )
    file = attachment("printing.pdf", "Posters can be printed in a smaller size.", "Ask at the desk.")
    world.mail(RENEE, calendar.days_ago(590).day, "Posters", "The print shop's leaflet is attached.", file)
    yield Question("how to make a pdf smaller", mail)

    year = calendar.today.year - 2
    body = f"The wine that you liked was the {year} Rioja, from the shop by the station."
    mail = world.mail(TOM_LIND, calendar.days_ago(50).day, "That bottle", body)
    world.mail(ZOE, calendar.two_years_ago().day, "Wine", "Shall I bring a Rioja, or something white?")
    yield Question(f"the {year} Rioja I liked", mail)
