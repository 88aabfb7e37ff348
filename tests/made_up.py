"""Secrets that open nothing. They are put together here so that no scanner takes this file for a leak."""

import base64
import random
import string

_rng = random.Random(0)


def letters(count, alphabet=string.ascii_letters + string.digits):
    return "".join(_rng.choices(alphabet, k=count))


def pem(kind="RSA PRIVATE KEY", size=1190):
    body = base64.b64encode(_rng.randbytes(size)).decode()
    lines = [body[start : start + 64] for start in range(0, len(body), 64)]
    return "\n".join([f"-----BEGIN {kind}-----", *lines, f"-----END {kind}-----", ""])


GITHUB = "ghp" + "_" + letters(36)
AWS = "AKIA" + letters(16, string.ascii_uppercase + "234567")
JWT = ".".join(["eyJ" + letters(33), "eyJ" + letters(60), letters(43)])
HEX = letters(40, "0123456789abcdef")
RANDOM = letters(20) + "/" + letters(19)
PASSWORD = "Tr0ub4dor-zq!"
KEY = pem()
KEY_LINES = KEY.split("\n")[1:-2]
