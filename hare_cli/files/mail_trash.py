"""Knows deleted mail by its name. What a message's flags say is in text/formats/mail_flags.py."""

import os
import re

from .skip import Skip
from .tree import Tree

# Mail programs and servers give their Trash these names, in the languages that are most often met.
TRASH = (
    "(?:(?i:trash|deleted (?:items|messages)|papierkorb|gelöschte (?:elemente|objekte)|corbeille|éléments supprimés"
    "|papelera|elementos eliminados|cestino|posta eliminata|lixeira|itens excluídos|prullenbak|prullenmand"
    "|verwijderde items|papperskorg(?:en)?|корзина|удал[её]нные)|Bin|Deleted|Kosz|ゴミ箱|已删除邮件|휴지통)"
)
# A dot stands between the levels of a Maildir's folders. Thunderbird numbers a name that it has used before.
MAILBOX = rf"\.?(?:(?:INBOX|\[Gmail\]|\[Google Mail\])\.)?{TRASH}(?:-\d)?"

is_trash_name = re.compile(TRASH).fullmatch
is_trash_mailbox_name = re.compile(rf"{MAILBOX}(?P<suffix>\.(?:mbox|mbx|msf))?").fullmatch
# A Maildir's flags end a message's name. Where a disk refuses the colon, another sign stands for it.
_is_flagged = re.compile(r"(?:cur|new)/[^/]*[:;!]2,[A-S]*T[A-Za-z]*\Z").match
_MESSAGE_SUFFIXES = (".eml", ".emlx", ".msg")


def is_a_trash_of_messages(folder: str) -> bool:
    """Say whether a folder on the disk has a Trash's name, and message files as its only marker."""
    if not is_trash_name(os.path.basename(folder)):
        return False
    try:
        return any(name.endswith(_MESSAGE_SUFFIXES) for name in os.listdir(folder))
    except OSError:
        return False


def why_deleted(path: str, tree: Tree) -> Skip | None:
    """Return the reason if a file is a Trash mailbox, a message in a Trash, or a Maildir's deleted message."""
    folder, _, name = path.rpartition("/")
    if "2," in name and _is_flagged(f"{folder.rpartition('/')[2]}/{name}"):
        return Skip.deleted("its name has a Maildir's flag for deleted mail")
    if name.endswith(_MESSAGE_SUFFIXES) and is_trash_name(folder.rpartition("/")[2]):
        return Skip.deleted("it is a message in a Trash")
    mailbox = is_trash_mailbox_name(name)
    if mailbox and (mailbox["suffix"] or tree.start_of(path).startswith(b"From ")):
        return Skip.deleted("it is a mail program's Trash")
    return None
