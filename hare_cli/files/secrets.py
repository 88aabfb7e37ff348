"""Recognising keys and credentials, which stay out of the index unless the user names them."""

import re

_NAME = re.compile(
    r"""
    \.env(rc)?([._-].*)? | id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub).* | ssh_host_.*_key | kubeconfig
    | [._]netrc | \.(pgpass|npmrc|pypirc|htpasswd|git-credentials|my\.cnf|s3cfg|vault-token)
    | client_secret.*\.json | service[_-]?account.*\.json
    """,
    re.VERBOSE | re.DOTALL,
)
_WORD = re.compile(r"(.*[._-])?(credentials?|secrets?|passwords)(\.(json|ya?ml|toml|ini|cfg|conf|csv|properties))?")
_EXTENSIONS = {"env", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx", "tfvars", "tfstate"}
_IN_FOLDER = ("/.docker/config.json", "/.kube/config", "/gh/hosts.yml")

# A manual may quote the armour, so away from the start of a file it counts only with a key after it.
_ARMOUR = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----"
_KEY = re.compile(
    rf"\A\s*({_ARMOUR}|PuTTY-User-Key-File)|{_ARMOUR}[\s\S]{{0,200}}?[\w+/]{{40}}|AGE-SECRET-KEY-1\w{{58}}"
)


def has_secret_name(path: str, name: str) -> bool:
    name = name.lower()
    _, dot, extension = name.removesuffix(".backup").rpartition(".")
    if (dot and extension in _EXTENSIONS) or _NAME.fullmatch(name) or path.endswith(_IN_FOLDER):
        return True
    return ("cre" in name or "passw" in name) and bool(_WORD.fullmatch(name))  # The test in front is for speed.


def holds_private_key(head: str) -> bool:
    return ("-KEY" in head or " KEY" in head or "-Key" in head) and bool(_KEY.search(head))
