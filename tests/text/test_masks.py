import base64
import io
import json
import random
import re
import time

import msgspec
import pytest
from made_up import AWS, GITHUB, HEX, JWT, KEY, KEY_LINES, PASSWORD, RANDOM
from support import prose

from hare_cli.files.secret_names import has_secret_name
from hare_cli.text import blocks
from hare_cli.text.cutter import Cutter
from hare_cli.text.formats import format_of
from hare_cli.text.passages import PassageStream, Resume
from hare_cli.text.secrets import masks
from hare_cli.text.secrets.masks import mask, mask_name, settled_length
from hare_cli.text.secrets.rules import RULES
from hare_cli.text.secrets.stored import mask_passages
from hare_cli.text.secrets.values import Carry
from hare_cli.text.secrets.whole_files import holds_only_secrets

SAMPLES = [(rule, sample) for rule in RULES for sample in (*rule.masks, *rule.leaves)]
KEYS = {
    "plain": KEY,
    "quoted in a mail": "".join(f"> {line}\n" for line in KEY.splitlines()),
    "in a log": "".join(f"2026-01-05 12:00:01 DEBUG app: {line}\n" for line in KEY.splitlines()),
    "in JSON": json.dumps({"id": 7, "pem": KEY}) + "\n",
    "on one line": KEY.replace("\n", " ") + "\n",
    "in code": "".join(f'    "{line}\\n" +\n' for line in KEY.splitlines()),
    "encrypted": KEY.replace("-\n", "-\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0123\n\n", 1),
    "PuTTY's": "Private-Lines: 25\n" + "\n".join(KEY_LINES) + "\n",
}


def written(sample):
    return sample.replace("⟦", "").replace("⟧", "")


@pytest.mark.parametrize(("rule", "sample"), SAMPLES, ids=lambda value: ascii(getattr(value, "name", value)[:30]))
def test_each_sample_of_each_rule(rule, sample):
    text = written(sample)
    expected = re.sub("⟦.*?⟧", "[masked]", sample)
    assert (expected != text) == (sample in rule.masks)
    assert mask(f"Before.\n{text}\n\nAfter that.\n")[0] == f"Before.\n{expected}\n\nAfter that.\n"
    assert mask(text, growing=True)[0] == expected
    assert mask(expected)[0] == expected

    carry = None
    for line, masked in zip(text.split("\n"), expected.split("\n"), strict=True):
        # Text in front lets some of an unfinished line settle. None of that may be masked otherwise later.
        for front in ("", "so it goes on " * 50):
            whole = mask(front + line, carry)[0]
            for length in range(len(line)):
                part = mask(front + line[:length], carry, growing=True)[0]
                assert whole.startswith(part[: settled_length(part, carry)])
        alone, carry = mask(line + "\n", carry)
        assert alone == masked + "\n"
        carry = msgspec.json.decode(msgspec.json.encode(carry), type=Carry | None)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_has_samples_and_is_needed_for_one(rule, monkeypatch):
    assert rule.leaves
    with_it = [mask(written(sample))[0] for sample in rule.masks]
    others = [other._replace(find=None, opens=None) if other is rule else other for other in RULES]
    monkeypatch.setattr(masks, "RULES", others)
    assert [mask(written(sample))[0] for sample in rule.masks] != with_it


@pytest.mark.parametrize("form", KEYS)
def test_no_line_of_a_private_key_is_left(form):
    text = f"Here is the walrus.\n{KEYS[form]}Thanks for the badger\n"
    masked = mask(text)[0]
    assert [line for line in KEY_LINES if line[:12] in masked] == []
    assert (masked.count("\n"), masked.split("\n")[0], masked.split("\n")[-2]) == (
        text.count("\n"),
        "Here is the walrus.",
        "Thanks for the badger",
    )


def test_a_key_that_is_attached_to_a_raw_mail():
    attached = base64.encodebytes(KEY.encode()).decode()
    masked = mask(f"Content-Transfer-Encoding: base64\n\n{attached}\n--boundary\n")[0]
    assert set(masked.split("\n")[2:-3]) == {"[masked]"}


@pytest.mark.parametrize(
    "start", ["push with §", "postgres://app:§", '{"password": "§', "token=§", "-----BEGIN PRIVATE KEY-----\n§"]
)
def test_half_a_secret_at_the_end_of_a_growing_file_is_masked(start):
    secret = GITHUB if start.startswith("push") else "k3Jx9Qw7Lm2Zp8Rt5Vb1Nc6"
    for length in range(8, len(secret)):
        assert secret[4:8] not in mask(start.replace("§", secret[:length]), growing=True)[0]


def read(cutter, data, name, resume=Resume(), masked=True):  # noqa: B008
    stream = PassageStream(cutter, resume)
    found = blocks.read_blocks(
        io.BytesIO(data), blocks.Decoding(format_of(name), masked=masked), resume.mark, len(data)
    )
    return [passage for block in found for passage in stream.feed(block)], stream.open_passages(), stream.resume


def with_secrets(rng):
    pieces = [written(sample) for _, sample in SAMPLES] + list(KEYS.values())
    ends = (rng.choice(["\n", " "]) for _ in range(60))
    return "".join(rng.choice(pieces) + end + prose(rng.random(), 4).replace("\n", end) for end in ends)


@pytest.mark.parametrize("name", ["a.txt", "a.log"])
@pytest.mark.parametrize("seed", range(4))
def test_masks_do_not_depend_on_how_the_text_arrived(engine, monkeypatch, seed, name):
    rng, cutter = random.Random(seed), Cutter(engine)
    data = with_secrets(rng).encode()
    expected = read(cutter, data, name)[:2]
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300)
    closed, resume, size = [], Resume(), 0
    while size < len(data):
        size += rng.choice([1, 3, 9, 40, 400])
        more, still_open, resume = read(cutter, data[:size], name, resume)
        closed += more
    assert (closed, still_open) == expected


@pytest.mark.parametrize("seed", range(4))
def test_stored_passages_lose_every_secret_that_reading_would_mask(engine, seed):
    text = with_secrets(random.Random(seed))
    closed, still_open, _ = read(Cutter(engine), text.encode(), "a.txt", masked=False)
    cleaned, fresh = "".join(mask_passages(closed + still_open, None)[0]), mask(text)[0]
    pieces = {secret[at : at + 8] for secret in (GITHUB, HEX, JWT, PASSWORD, *KEY_LINES) for at in range(5)}
    assert {piece for piece in pieces if piece in cleaned and piece not in fresh} == set()


def test_stored_rows_lose_their_secret_cells(engine):
    text = "Firm, Password, Notes\nFirm: gas | Password: see the oak tree | Notes: monthly\n"
    closed, still_open, _ = read(Cutter(engine), text.encode(), "a.txt", masked=False)
    cleaned = "".join(mask_passages(closed + still_open, None)[0])
    assert cleaned == "Firm, Password, Notes\nFirm: gas | Password: [masked] | Notes: monthly"


@pytest.mark.parametrize("seed", range(10))
def test_masking_masked_text_changes_nothing(seed):
    """Each sample starts a line. Where several share one, a mask can hide the context that spared a later word."""
    rng = random.Random(seed)
    samples = [written(sample) for _, sample in SAMPLES]
    masked = mask("".join(rng.choice(samples) + rng.choice(["\n", "\n\n"]) for _ in range(300)))[0]
    assert mask(masked)[0].split("\n") == masked.split("\n")


@pytest.mark.parametrize(
    "piece",
    [
        *("password", "password: ", 'password="', "password is ", "pin 1", "a://a:", "a@a.aa ", "4111 ", "sk-a/"),
        *("|password", ",", " ", '"', "backup codes 1", "seed phrase: zoo ", "echo a ", "mysql -u ", "A1!", ")"),
        *("into u (password) values (", "(1,'a'),", "f('password', "),
    ],
)
def test_a_hostile_line_takes_time_in_proportion_to_its_length(piece):
    def seconds(length):
        line = piece * (length // len(piece))
        start = time.process_time()
        mask(
            f"user,password\n{line}\nBackup codes, seed phrase and password:\n{line}\npassword={line} login Aa1!aaaa\n"
        )
        return time.process_time() - start

    # Work that grew with the square of the length would take 64 times as long.
    assert seconds(40_000) < 24 * seconds(5_000) + 0.2


@pytest.mark.parametrize(
    "sample",
    [
        "papers/lease (password ⟦Rt55mmQa7!⟧).pdf",
        "pw ⟦Rt55mmQa7⟧/lease.tar.gz",
        "lease_password_⟦Otter2031⟧.zip",
        f"get?token=⟦{GITHUB}⟧",
        "Your password: ⟦swordfish⟧.eml",
        "auth/password_reset_v2.py",
        "Password policy 2026/password-sha256.md",
        "photos/IMG_4111111111111111.jpg",
    ],
    ids=lambda sample: sample[:12],
)
def test_a_name_loses_its_secret_and_keeps_its_slashes_and_extension(sample):
    expected = re.sub("⟦.*?⟧", "[masked]", sample)
    assert mask_name(written(sample)) == expected
    assert mask_name(expected) == expected


def test_a_json_record_is_masked_by_its_keys(engine):
    record = {"msg": "login", "password": "swordfish", "env": [{"name": "API_KEY", "value": "abc"}], "token": HEX}
    _, [passage], _ = read(Cutter(engine), json.dumps(record).encode() + b"\n", "a.jsonl")
    assert passage.text == "msg=login password=[masked] env.name=API_KEY env.value=[masked] token=[masked]"


def test_a_very_long_line_is_not_parted_inside_a_secret():
    data = ("word " * 196 + f"is {GITHUB} end\n").encode()
    found = blocks.read_blocks(
        io.BytesIO(data), blocks.Decoding(format_of("a")._replace(line_bytes=1000)), blocks.Mark(), len(data)
    )
    assert "".join(block.text for block in found).endswith("word is [masked] end\n")


@pytest.mark.parametrize(
    "name",
    """.env .env.local prod.env env.production id_ed25519 id_rsa.bak vault.KDBX site.p12.old credentials.json
    Copy_of_credentials.json credentials_(1).json credentials_-_Copy.json secrets.yaml.old secrets.yml~ passwords.txt
    Passwords.xlsx Chrome_Passwords.csv bitwarden_export_20260101.json github-recovery-codes.txt .netrc
    terraform.tfstate.backup credentials.json.2026-01-05.gz""".split(),  # noqa: SIM905
)
def test_secret_names(name):
    assert has_secret_name("/docs/" + (name if name.startswith(("id_", "bitw")) else name.replace("_", " ")))


@pytest.mark.parametrize(
    "name",
    [
        *("secrets.md", "id_rsa.pub", "environment.py", "env.py", "keys.txt", "password-policy.txt", "lecture.key"),
        *("nursing credentials.csv", "trade secrets", ".env.example", "where I keep backup codes.txt"),
    ],
)
def test_harmless_names(name):
    assert not has_secret_name(f"/docs/{name}")


@pytest.mark.parametrize(
    ("name", "text", "is_secret"),
    [
        ("backup.txt", KEY, True),
        ("export.csv", "url,username,password,totp,extra,name\nhttps://a.org,ana,x,,,A\n", True),
        ("export.csv", '"Account";"Login Name";"Password";"Web Site";"Comments"\n', True),
        ("vault.json", '{"encrypted": false, "items": [{"login": {"password": "x"}}]}', True),
        ("db.xml", "<?xml version='1.0'?>\n<KeePassFile><Root/></KeePassFile>", True),
        ("settings", f"# live\nDB_HOST=db\nexport DB_PASSWORD={PASSWORD}\nTOKEN={HEX}\n", True),
        ("aws", f"[default]\naws_access_key_id = {AWS}\naws_secret_access_key = {RANDOM}\n", True),
        ("t", GITHUB + "\n", True),
        ("logins.md", f"# Logins\n\nbank ana {PASSWORD}\nmail ana hunter22\n", True),
        ("secrets.md", "# Secrets\n\nWe keep them in the vault, and change them each spring.\n", False),
        ("token.txt", HEX, True),
        ("wifi.txt", "home  Otter1024#\noffice  Tiger7720#\n", True),
        ("export.csv", '"Personal","Bank","ana","Otter5145#","https://a.org",""\n', True),
        ("login.md", "# Login\nIt uses OAuth2 and returns HTTP401 on failure.\n- v1.2.3 added TOTP\n", False),
        ("passwords.md", "Our policy\nUse 1Password or KeePassXC2.\n", False),
        ("master.key", HEX + "\n", True),
        ("server.key", KEY, True),
        ("map.key", "blue means water\n", False),
        ("keys.md", "copy ctrl+c\npaste ctrl+v\n", False),
        ("accounts.csv", "day,shop,sum,ref\n2026-03-01,Baker,3.20,bill77120\n", False),
        ("accounts.txt", "bank ana hunter22\nmail ana tiger707\n", True),
        ("people.txt", "ana@example.org:Sales\nbo@example.org:Purchasing\n", False),
        ("combos.txt", "ana@example.org:hunter22\nbo@example.org:tiger707\n", True),
        ("bills.csv", "supplier,password\ngas,oakleaf\n", False),
        ("note.md", f"The staging token is {GITHUB}, from Ana.\n", False),
        ("app.log", f"12:00 push token={GITHUB} ok\n" * 3, False),
        ("staff.csv", "id,name,role,password,town\n1,Ana,admin,x,Porto\n", False),
        ("compose.yml", "a: 1\nb: 2\nc: 3\nd: 4\npassword: swordfish\n", False),
        (
            "mail.txt",
            f"{KEY}\nHi Ana, this is the key for the new server.\nPlease put it in the vault by Friday.\n",
            False,
        ),
    ],
    ids=lambda value: ascii(str(value)[:14]),
)
def test_a_file_that_is_only_credentials_is_known_by_its_content(name, text, is_secret):
    assert holds_only_secrets(f"/docs/{name}", text, True) == is_secret
