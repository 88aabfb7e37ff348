"""Patterns for a terminal's codes and other unseen marks, which the index, the masks and the screen share.

They suit Python, RE2 and Rust alike, and none of them matches a space.
"""

# ISO 2022 chooses a character set with an escape such as ESC ( B, and shifts between two sets with SO and SI.
# `tput sgr0` writes one of these whenever it ends a colour.
CHARACTER_SET = r"\x1b[$%(-+\x2d-/][!-/]{0,2}[0-~]|[\x0e\x0f]"

# Chat programs and word processors set a text's direction with these, or allow a line to break. Nobody sees them.
UNSEEN_MARK = "[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]"

# These change how the text after them looks, and take no room.
COLOUR = rf"\x1b\[[0-9:;]*m|{CHARACTER_SET}|{UNSEEN_MARK}"

# These are the colours and the cursor's movements, also as syslog (#033) and `cat -v` (^[) write them. Of the
# character sets, `cat -v` is allowed only ESC ( B, since regular expressions such as ^[(a-z] look like the others.
CONTROL = rf"(?:\x1b|#033|\^\[)\[[0-9:;?]*[A-Za-z]|{CHARACTER_SET}|#033[()][0-9A-Z]|\^\[\(B|{UNSEEN_MARK}"
