"""Recognises the names that only files of keys and credentials have.

A name that an ordinary file can have too, such as `keys.md` or `talk.key`, is left for its content to decide.
"""

import re

_STAGE = "prod|production|stag|staging|dev|development|local|test|live|qa|ci|docker"
_SETTINGS = "json|ya?ml|toml|ini|cfg|conf|properties"
_KEY_FILE = re.compile(
    rf"""
    \.env(rc)?(?!.*\.(example|sample|template|dist)\Z)([._-].*)? | env\.({_STAGE})(\.local)?
    | id_(rsa|dsa|ecdsa|ed25519)(?!.*\.(pub|md|pdf|html)).* | ssh_host_.*_key
    | kubeconfig | [._]netrc | \.(pgpass|npmrc|pypirc|htpasswd|git-credentials|my\.cnf|s3cfg|vault-token|authinfo)
    | client_secret.*\.json | service[_-]?account.*\.json
    | .*\.(env|p8|p12|pfx|ppk|jks|keystore|kdbx?|tfvars|tfstate|1pif|1pux|psafe3|keychain(-db)?)
    | \.?(credentials|secrets|passwords) | (.*[._-])?(credentials?|secrets?|passwords)\.({_SETTINGS})
    | ((chrome|chromium|edge|microsoft[ ]edge|brave|firefox|safari|google|opera|vivaldi)[ _-])?passwords\.csv
    | (my[ _-]?)?passwords\.(txt|rtf|docx|odt|xlsx|ods|tsv)
    | (\S*[_-])?(recovery|backup)[_-]?codes([_-]\S*)?\.txt
    | (bitwarden|lastpass|1password|dashlane|keepass|nordpass|enpass|proton[ _]?pass).*\.(csv|json|xml)
    """,
    re.VERBOSE | re.DOTALL,
)
_IN_FOLDER = ("/.docker/config.json", "/.kube/config", "/gh/hosts.yml")
# What copying or backing up a file does to its name.
_COPIED = re.compile(
    r"\Acopy( \(\d+\))? of |\A#|( - copy| copy( \d+)?| ?\((\d+|(another )?copy)\)|[ _-](old|bak|backup))+(?=(\.\w+)?\Z)"
    r"|([.-](old|bak|backup|orig|save|tmp|swp|gz|bz2|xz|zst|\d[\d._-]*)|[~#])+\Z"
)
_WORTH_A_LOOK = re.compile(
    r"env|id_|key|kube|rc|pass|cre|secret|acc|codes|token|warden|lane|\.(p\w|my|s3|jk|kd|tf|1p|au)"
)


def has_secret_name(path: str) -> bool:
    """Say whether the file's name is one that only keys and credentials have, such as `.env` or `id_rsa.bak`."""
    name = path.rpartition("/")[2].lower()
    if path.endswith(_IN_FOLDER):
        return True
    return bool(_WORTH_A_LOOK.search(name) and (_KEY_FILE.fullmatch(name) or _KEY_FILE.fullmatch(original_name(name))))


def original_name(name: str) -> str:
    """Return a name in lower case, and as it was before the file was copied or backed up."""
    return _COPIED.sub("", _COPIED.sub("", name.lower()))
