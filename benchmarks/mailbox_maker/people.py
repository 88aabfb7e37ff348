"""The people and firms who write to Nell, whose mail it is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Person:
    name: str
    address: str
    signature: str = ""

    @property
    def first_name(self):
        return self.name.split()[0]


ME = Person("Nell", "nell@example.org")
ANNA = Person("Anna Kowalska", "anna.kowalska@example.com", "Project lead, Tern Studio")
ANNA_BERG = Person("Anna Berg", "aberg@example.net")
TOM = Person("Tom Okafor", "tom.okafor@example.com", "Tern Studio")
TOM_LIND = Person("Tom Lindqvist", "tlindqvist@example.org")
PRIYA = Person("Priya Nair", "priya.nair@example.com", "Finance, Tern Studio")
MAY = Person("May Chen", "may.chen@example.com", "Design, Tern Studio")
MARK = Person("Mark Dunne", "mdunne@example.com", "Sales, Tern Studio")
BILL = Person("Bill Hartley", "bill.hartley@example.net")
APRIL = Person("April Osei", "april@example.org")
WILL = Person("Will Farrow", "wfarrow@example.net")
JOSE = Person("José Álvarez", "jalvarez@example.com", "Research, Tern Studio")
ZOE = Person("Zoë Müller", "zm84@example.net")
SIOBHAN = Person("Siobhán Byrne", "sbyrne@example.org")
RENEE = Person("Renée Dubois", "r.dubois@example.com", "Operations, Tern Studio")
KENJI = Person("Kenji Sato", "kenji@example.com", "Engineering, Tern Studio")
FATIMA = Person("Fatima Malik", "fatima.malik@example.org")
LANDLORD = Person("Gordon Pike", "gordon.pike@example.net", "Landlord, 14 Mill Row")
ACCOUNTANT = Person("Helen Voss", "helen@voss.example.com", "Accountant, Voss & Co")
BANK = Person("Fenwick Bank", "statements@fenwick.example.com")
CARD = Person("Orchid Card", "service@orchid.example.com")
PAYROLL = Person("Tern Payroll", "payroll@tern.example.com")
ENERGY = Person("Glowmere Energy", "billing@glowmere.example.net")
BROADBAND = Person("Fibrely Broadband", "accounts@fibrely.example.net")
AIRLINE = Person("Kestrel Air", "bookings@kestrel.example.com")
SHOP = Person("Paperbark Books", "orders@paperbark.example.com")
WEEKLY = Person("The Towpath Weekly", "news@towpath.example.org")
DIGEST = Person("Design Digest", "digest@design.example.org")

COLLEAGUES = (ANNA, TOM, PRIYA, MAY, MARK, JOSE, RENEE, KENJI)
FRIENDS = (ANNA_BERG, TOM_LIND, BILL, APRIL, WILL, ZOE, SIOBHAN, FATIMA)
