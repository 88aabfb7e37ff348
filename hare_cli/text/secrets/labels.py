"""The words that call something a secret. Each pattern suits both RE2 and Python, and is to be used without case."""

import re
from collections.abc import Sequence

from hare_cli.system.terminal_codes import COLOUR

PASSWORD = (
    "pass(?:word|wd|[ _-]?phrase|code|wort|ord)|kennwort|wachtwoord|lösenord|adgangskode|salasana|has[lł]o|heslo|jelszó"
    "|mot de passe|contrase[ñn]a|senha|palavra-passe|şifre(?:si|m|niz)?|parolası|kata sandi|mật khẩu|пароль"
    "|κωδικός πρόσβασης|סיסמה|סיסמא|كلمة المرور|كلمة السر|رمز عبور|पासवर्ड|รหัสผ่าน"
    "|密码|密碼|口令|パスワード|비밀번호"
)
# Keys and tokens whose first word leaves no doubt.
KEY = (
    "(?:api|access|secret|private|master|encryption|signing|licen[cs]e|product|activation|shared|auth"
    "|app|client|account"
    "|network|security|wi-?fi|wlan|wpa2?|wep|recovery|setup|subscription)[ _.-]?key"
    "|(?:client|app|api|shared|jwt|webhook|signing|consumer|totp|otp|2fa|mfa)[ _.-]?secret"
    "|(?:access|auth|api|refresh|bearer|bot|private)[ _.-]?token|(?:security|secret)[ _-]?answer|memorable word"
    "|mother's maiden name"
    "|requirepass|keymaterial|(?:netzwerk|wlan-|lizenz)schlüssel|clé (?:wi-?fi|wpa|de sécurité)|clave (?:del? )?wi-?fi"
)
SURE = f"{PASSWORD}|{KEY}"
# Short forms and everyday words. They name a secret only in a setting or at the head of a note.
LIKELY = "pwd|psk|pswd|pass|p/w|pw|mdp|clave|parola|secret|token"
# These name much else too, so the value must look like a generated key.
POSSIBLE = "auth|key|credentials?|signature|sig|sess(?:ion)?[_-]?id|session|sid|cookie|dsn|salt|totp"

# What stands before a number that opens something.
PIN = (
    "pin(?:[ _-]?(?:code|number|nummer))?|puk|cvv2?|cvc2?|geheimzahl|code secret|пин(?:-код)?|暗証番号"
    "|(?:security|verification|door|gate|alarm|garage|safe|lock|unlock|lockbox|padlock|entry|access|keypad|one-time)"
    "[ _-]?(?:code|combination|combo)|(?:code|combination) (?:for|to) (?:the|my|our) (?:\\w+ )?(?:door"
    "|gate|alarm|safe|lock)"
)
# What stands before codes that come in groups or in lists.
CODES = (
    "(?:back-?up|recovery|scratch|emergency|one-time|single-use|2fa|mfa"
    "|two-factor)[ _-]?(?:verification )?(?:code|key)s?"
    "|(?:set-?up|secret|authenticator|totp|otp|product|licen[cs]e|activation|network|manual entry)[ _-]?(?:key|seed)"
    "|(?:totp|otp|2fa|mfa)[ _-]?(?:secret|seed)|(?:key|code) manually|enter this (?:text )?(?:key|code)"
    "|recovery password|wiederherstellungs(?:codes?|schlüssel)|(?:codes?|clé) de (?:secours|récupération)"
    "|c[oó]digos? de (?:recuperación|recuperação|respaldo|seguridad)|clave de recuperación"
    "|codici di (?:backup|recupero)"
    "|herstelcodes?|резервные коды|ключ восстановления|恢复(?:代码|码|密钥)|备用验证码|バックアップ ?コード|回復キー"
)
SEED = (
    "(?:seed|recovery|mnemonic|backup|secret|wallet)[ _-]?(?:phrase|words)|(?:wallet|recovery) seed|mnemonic"
    "|(?:12|24)[ -]words?|phrase de récupération|frase (?:semilla|de recuperaci[oó]n)|wiederherstellungsphrase|助记词"
)

# This matches in any line that has a label. It is in the first pass over all text, so it must stay a list of words.
CUE = f"(?i:{SURE}|(?:{LIKELY})(?-i:[^a-z]|$)|totp|otpauth|cv[vc]|\\bpin\\b|(?:backup|recovery)[ _]?code|seed phrase)"

# What may wrap a label: a terminal's colours, quotes, brackets and Markdown.
DRESSING = rf"""(?:{COLOUR}|\\*["']|\[\d*\]|[\]*`_]){{0,6}}"""

_SURE_COLUMN = re.compile(
    rf"(?i)(?:{SURE}|pwd|\bpw|\bmdp|\bpsk|totp|otpauth|cvv2?|cvc2?|(?:backup|recovery)[ _]?code|seed phrase)s?"
    r"(?:[ _-]?(?:\d{1,2}|hash|old|new|current|plain(?:text)?)| ?\([^()]*\)| ?/ ?\w+| (?:for|or) [\w -]+)?\Z"
)
_LIKELY_COLUMN = re.compile(r"(?i)(?:\A|[ _-])(?:pass|secret|token|pin(?: ?code| number)?|clave|parola)\Z")
_QUESTION = re.compile(
    r"(?i)(?:\A|[ _-])(?:has|have|is|no|not|needs?|requires?|forgot\w*|reset|changed?|uses?|with|without"
    r"|the|a|your)[ _-]"
)
_ACCOUNT_COLUMN = re.compile(
    r"(?i)(?:\w+[ _])?(?:user ?(?:name|id)?|login|e-?mail|account|(?:web ?)?site|ur[li]|host|server|service|system"
    r"|bank|card|device|network|ssid|benutzer(?:name)?|usuario|utilisateur|identifiant|env(?:ironment)?)"
)
_OTHER_COLUMN = re.compile(
    r"(?i)(?:\w+[ _])?(?:name|title|notes?|comments?|description|details|remarks|type|role|team|owner|id"
    r"|ip|port|address"
    r"|date|status|hint|expir\w+|changed|updated|used|what|where|who|for|app|company|value|default|number|phone|group)"
)


def is_a_secrets_name(name: str) -> bool:
    """Say whether a column or a field of this name holds secrets, whatever stands beside it."""
    name = name.strip(" \t\"'*`:：")
    return len(name) <= 60 and bool(_SURE_COLUMN.search(name)) and not _QUESTION.search(name)


def is_a_columns_name(name: str) -> bool:
    """Say whether tables of accounts often have a column of this name."""
    name = name.strip(" \t\"'*`:：")
    if len(name) > 60:
        return False
    return is_an_accounts_name(name) or is_a_secrets_name(name) or bool(_OTHER_COLUMN.fullmatch(name))


def is_an_accounts_name(name: str) -> bool:
    """Say whether a column of this name tells whose account a row is, or where it is."""
    return bool(_ACCOUNT_COLUMN.fullmatch(name.strip(" \t\"'*`:：")[:60]))


def secret_columns(names: Sequence[str]) -> tuple[int, ...]:
    """Return the positions of the column names that stand for secrets.

    A doubtful name, such as Token or PIN, counts only if another column names an account.
    """
    lists_accounts = any(map(is_an_accounts_name, names))
    return tuple(
        position
        for position, name in enumerate(names)
        if is_a_secrets_name(name) or (lists_accounts and _LIKELY_COLUMN.search(name.strip(" \t\"'*`:")))
    )
