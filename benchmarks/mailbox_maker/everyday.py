"""The text of the mail and notes that nobody asks for.

A template is a subject and a body, and then perhaps an attachment's name and texts.
"""

from .people import ACCOUNTANT, AIRLINE, BANK, BROADBAND, CARD, COLLEAGUES, ENERGY, FRIENDS, LANDLORD, PAYROLL, SHOP

BLANKS = {
    "client": ("Halcyon", "Redwing", "Oakum", "Bluefin", "Marlow Foods", "Cinder", "Juniper Health", "Northway"),
    "part": ("checkout", "home page", "search page", "sign-up form", "dashboard", "mobile menu", "help centre"),
    "who": ("Anna", "Anna", "Tom", "Priya", "May", "Mark", "Bill", "April", "Will", "José", "Zoë", "Kenji"),
    "weekday": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday"),
    "month": ("January", "March", "March", "April", "May", "June", "August", "October", "November"),
    "hour": ("9.30", "ten", "eleven", "half past two", "three", "four"),
    "pub": ("the Heron", "the Old Forge", "the Three Tuns", "Café Lumen", "the Lock Keeper", "Saffron House"),
    "hill": ("Ilkley Moor", "Malham", "the Chevin", "Pen-y-ghent", "Bolton Abbey", "Hardcastle Crags"),
    "city": ("Lisbon", "Oslo", "Dublin", "Prague", "Geneva", "Kraków", "Porto", "Vienna"),
    "genre": ("crime novel", "biography", "history of maps", "book of short stories", "travel memoir"),
}
SMALL_PRINT = "Keep this document for your records. If anything in it looks wrong, tell us within thirty days."

# fmt: off
MONTHLY = {
    BANK: ("Your statement is ready", "Your current account statement is attached. We will never ask for your PIN.",
           "statement-{number}.pdf", "Current account statement. Groceries {amount}. Rent 910.00.", SMALL_PRINT),
    CARD: ("Your statement is ready", "Your credit card statement is attached. We will never ask for your PIN.",
           "statement-{number}.pdf", "Credit card statement. Balance {amount}. Minimum payment 5.00.", SMALL_PRINT),
    PAYROLL: ("Your payslip", "Your payslip is attached. Pay reaches your account on the last working day.",
              "payslip-{number}.pdf", "Payslip. Basic pay 3,900.00. Expenses {amount}. Tax 570.00.", SMALL_PRINT),
    ENERGY: ("Your bill is ready", "Your gas and electricity bill is attached. We will collect it by direct debit.",
             "bill-{number}.pdf", "Gas and electricity bill. Amount due {amount}.", "Your tariff.", SMALL_PRINT),
    BROADBAND: ("Invoice {number}", "Your invoice for fibre broadband comes to {amount}. There is nothing to do."),
}
WORK = (
    ("{client} kick-off", "Can we start on {client} on {weekday} at {hour}? {who} has the brief and will run it."),
    ("{client}: {part}", "They have looked at the {part} and want it simpler. It may take another week."),
    ("Lunch on {weekday}?", "Lunch at {pub}? Bring the PDF that {who} sent, and we can plan {month} over it."),
    ("{who} is away", "{who} is off until {weekday}. Anything that {who} sent about {client} comes to me for now."),
    ("Moving our catch-up", "Something has come up with {client}. Could we do {weekday} at {hour} instead?"),
    ("Bug in the {part}", "The {part} goes blank on older phones. {who} saw it first. It is ticket {number}."),
    ("{client} deadline", "The launch has slipped to {month}. We may lose {who} to another job before then."),
    ("Timesheets", "Please mark your hours in the spreadsheet by {weekday}, so that we can bill {client}."),
    ("Wording for the {part}", "I have shortened the labels on the {part}. Will you check them before {weekday}?"),
    ("Call with {client}", "It went well. They liked what {who} showed, and will send comments by {weekday}."),
    ("Did you get the slides?", "{who} says the slides went out in {month}, but I can't find the attachment."),
    ("Access to the {client} site", "I have asked for an account for you. {who} will approve it on {weekday}."),
    ("{client} proposal", "Here is the proposal as it stands. Comments by {weekday}, please.", "{client} proposal.pdf",
     "Proposal for {client}. We will redesign the {part} in three stages.", "Work starts in {month}, led by {who}.",
     "Our fee is {number}, a third of it payable at each stage."),
    ("Hours on {client}", "The hours so far are attached. We are a little over.", "hours {client}.xlsx",
     "Person,Task,Hours", "{who},{part},{amount}", "Nell,review,12"),
    ("Minutes", "The minutes of {weekday}'s meeting are attached.", "minutes.docx", "Meeting with {client}",
     "We agreed to test the {part} again in {month}. {who} will find people for it."),
    ("Deck for {client}", "This is what I plan to show on {weekday}.", "{client} review.pptx",
     "{client}: where we are", "The {part}, before and after", "Next steps for {month}"),
    ("Visits to the {part}", "Here is the export that you asked for.", "visits.csv", "page,visits", "{part},{number}"),
)
SOCIAL = (
    ("Drinks on {weekday}", "A few of us are going to {pub} after work. {who} may come too. Are you in?"),
    ("Walk at the weekend", "How about {hill} on Sunday? It is a bit of a march uphill, but there is cake after."),
    ("Have you heard from {who}?", "I wrote to {who} in {month} and have had nothing back. I hope all is well."),
    ("Book group", "Next is the {genre} that {who} chose. We meet at {pub} on {weekday}."),
    ("Back from {city}", "{city} was lovely, and wet. We walked until our feet gave out. Tell me your news."),
    ("Thank you", "Thanks for {weekday}, it was just what I needed. Your half of the bill was {amount}."),
    ("{who}'s birthday", "We are clubbing together for {who}. Dinner is at {pub}, some time in {month}."),
    ("Cinema?", "There is a late showing on {weekday}. I will book if you tell me by {hour}."),
    ("Running late", "The bus hasn't come. Go ahead and order at {pub}, and I will find you."),
    ("Swimming", "The pool reopens in {month}. Shall we go back to {weekday} mornings?"),
    ("A weekend in {city}?", "Fares are low for {month}. {who} is keen, and knows somewhere to stay."),
    ("Long time no see", "It has been ages. I am near you on {weekday}, if you have time for coffee at {pub}."),
    ("Quiz night", "We came fourth at {pub}, thanks to {who}. Same again next week?"),
    ("From {hill}", "This one came out well.", "IMG_{number}.jpg"),
    ("Route for {hill}", "Here is the route. Bring boots.", "route.pdf", "A circular walk from {hill}, nine miles.",
     "Follow the wall to the stile, then keep the stream on your left."),
)
TENANCY = (
    ("Gas safety check", "The engineer will call at the flat on {weekday} at {hour}. Can you let him in?"),
    ("Bins", "The collection moves to {weekday} from {month}. Please keep the yard clear."),
    ("Rent receipt", "Received with thanks. Your receipt is attached.", "receipt.pdf", "Rent receipt {number}."),
)
ACCOUNTS = (
    ("Your return", "I will need your figures by the end of {month}. A scan of each receipt will do."),
    ("Our fee", "Our invoice is attached.", "fee-{number}.pdf", "Invoice for bookkeeping: {amount}.", SMALL_PRINT),
)
FLIGHTS = (
    ("Your flight to {city}", "Booking {number} is confirmed. You leave for {city} on {weekday} at {hour}."),
    ("Fares to {city} from {amount}", "Our {month} sale ends on {weekday}. Prices may rise after that."),
)
ORDERS = (("Order {number} has been sent", "Your {genre} is on its way, and should arrive on {weekday}."),)
# fmt: on

THREADS = (
    (COLLEAGUES, WORK),
    (FRIENDS, SOCIAL),
    ((LANDLORD,), TENANCY),
    ((ACCOUNTANT,), ACCOUNTS),
    ((AIRLINE,), FLIGHTS),
    ((SHOP,), ORDERS),
)
THREAD_WEIGHTS = (45, 38, 5, 4, 4, 4)
REPLIES = (
    "Thanks, that suits me.",
    "Let me check with {who} and come back to you on {weekday}.",
    "Sorry for the slow reply, it has been a long week. Yes, go ahead.",
    "I may not get to this before {weekday}. Is that too late?",
    "Good to know. I will pass it on to {who}.",
    "Could we talk about it at {hour}? It is easier than writing.",
    "Noted, and it is in my diary.",
)
LOCAL_NEWS = (
    "The towpath is closed at lock {number} until {month}, while the bank is shored up.",
    "{pub} has a new cook, and now serves supper on {weekday}s.",
    "Volunteers cleared forty bags of litter from {hill}. They meet again in {month}.",
    "The council may move the market to {weekday}. Traders will be asked first.",
    "Our reader {who} sent in this week's picture of a kingfisher.",
    "The {month} timetable for buses is out, and can be downloaded as a PDF.",
    "The school's brass band will march through the square on {weekday}.",
)
DESIGN_NEWS = (
    "How {client} rebuilt its {part}, and what it would do differently.",
    "Tickets for our {month} meeting in {city} are on sale.",
    "Why a spreadsheet may be the best prototype that you make this year.",
    "Ten slides that explain colour contrast.",
    "The march of the design system, and what it has trampled.",
    "A reader asks how to bill for research. {who} answers.",
)
JOURNAL = (
    "Spent the morning on the {part} for {client}.",
    "Coffee with {who} at {pub}.",
    "Must answer {who} before {weekday}.",
    "Thinking about {city} for {month}.",
    "Read a bit of the {genre}, and went to bed early.",
    "Too many meetings, and nothing to show for them.",
    "Legs still stiff from {hill}.",
)
TOPIC_NOTES = (
    ("Work/Estimating.md", ("work",), "Guess, double it, and ask Kenji. Review always takes a week."),
    ("Work/Workshop kit.md", ("work", "lists"), "Sticky notes, thick pens, tape, a timer and biscuits."),
    ("Home/Houseplants.md", ("home",), "Water the fern twice a week. The cactus may be left until March."),
    ("Home/Paint.md", ("home", "ideas"), "Sage for the hall, off-white for the ceiling. Two tins should do."),
    ("Ideas/Podcasts.md", ("ideas", "lists"), "Anna recommends the one on shipwrecks. Will likes the one on words."),
    ("Ideas/Day trips.md", ("ideas", "travel"), "Saltaire by train. The sculpture park, if it is dry."),
)
