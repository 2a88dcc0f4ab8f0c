"""Which parts of a text are secrets, whole or streamed."""

import base64
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracetui.tracers.masking import Masker

LABEL = r"\[secret:[0-9a-f]{4}\]"
# All made up, and split so that secret scanners leave this file alone.
BODY = "Zq81mXw47RtYb02LpKd93VnHs65GcJe7"
HEX = "5d41402abc4b2a76" + "b9719d911017c592"
KEY = "sk-" + "proj-" + BODY
PEM = f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{BODY * 2}\n{BODY}==\n-----END RSA PRIVATE KEY-----"
PREFIXES = [
    "sk-ant-api03-",
    "ghp_",
    "github_pat_",
    "hf_",
    "gsk_",
    "sk_live_",
    "lsv2_pt_",
    "xoxb-12-",
]
SECRETS = [
    *[("Use {}.", prefix + BODY) for prefix in PREFIXES],
    ("密钥是{}。", KEY),
    (r"'first\n{}'", KEY),
    ("\ud83d {}", KEY),
    ("id {} here", "AKIA" + "IOSFODNN7EXAMPLE"),
    ("?q=1&k={}&x", "AIza" + BODY + "abc"),
    ("jwt {}", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0." + BODY),
    ("Authorization: Bearer {}", "opaque-value"),
    ("authorization: bearer {}", "lowercase.only"),
    ("input_value='{}', input_type=str", f"{KEY[:24]}...{BODY[-23:]}"),
    ("send bearer {}, please", BODY),
    ("Authorization: Basic {}", "YWRhOmxvdmVsYWNl"),
    ("postgres://ada:{}@db:5432/shop", "hunter"),
    ("redis://:{}@cache", "p@ss:word"),
    (
        '{{"user": "ada", "password": "{}"}}',
        "correct horse battery staple, and six or seven words more",
    ),
    (r'"{{\"api_key\": \"{}\"}}"', "plain"),
    ("Login(password='{}', user='ada')", "it"),
    ("DB_PASSWORD={}\nHOST=db", "swordfish"),
    ("export GITHUB_TOKEN={}", BODY),
    ("aws_secret_access_key = {}", BODY + "/x"),
    ("key: 'api_key={}'", "abc123"),
    ("Password: {}", "hunter2"),
    ("my password is {} ok", "hunter2"),
    ("Incorrect API key: {}", BODY),
    ("before\n{}\nafter", PEM),
    ("Denied for {}.", "shp" + "at_" + HEX),
    ("Denied for {}.", "da" + "pi" + HEX),
    ("Denied for {}.", "dop" + "_v1_" + HEX * 2),
    # Settings
    ("A=1\nTWILIO_AUTH={}\nB=2", HEX),
    ("A=1\nSEARCH_ADMIN_KEY={}\nB=2", HEX),
    ("STRIPE_KEY_ACME={}", BODY),
    ("GITLAB_PAT='{}'", BODY),
    ("RABBIT_PASS={} rabbitmqctl status", "swordfish"),
    ("PGPASSWORD={} psql", "x;y&z=1(2"),
    (r"'A=1\nSMTP_PASS={}\nB=2'", "swordfish"),
    ("ENV NPM_TOKEN {}", BODY),
    ("db:\n  user: ada\n  password: {}\n  port: 5432", "swordfish"),
    ("api_keys:\n  cohere: {}\n  region: eu-west-1\nname: shop", BODY),
    ("env:\n  - name: DB_PASSWORD\n    value: {}\n", "swordfish"),
    ("spring.datasource.password = {}", "s3cret!x"),
    ("machine api.test login ada password {}", "hunter22"),
    ("Server=db;User Id=ada;PWD={};Encrypt=yes", "swordfish"),
    ("AccountName=shop;AccountKey={};Suffix=x", BODY + "=="),
    # Addresses
    ("amqp://ada@shop.test:{}@mq", "swordfish"),
    ("postgres://ada:{}@db/shop", "ab/cd+ef"),
    ("https://{}@o1.ingest.test/42", HEX),
    ("https://f.test/a?X-Goog-Signature={}&x=1", HEX),
    ("https://f.test/run?code={}", BODY + "%3D%3D"),
    ("https://f.test/a?user=ada&password={}&x=1", "swordfish"),
    ("https://discord.test/api/webhooks/1042/{}", BODY),
    ("https://hooks.slack" + ".com/triggers/T01/1042/{}", HEX),
    ("/bot1234567890:{}/getMe", "AA" + BODY + "x"),
    ("ada:{}@tcp(db:3306)/shop?tls=true", "swordfish"),
    ('sql.Open("mysql", "root:{}@unix(/run/db.sock)/shop")', "p@ss/w:rd"),
    ("DSN=ada:{}@/shop", "swordfish"),
    # Cookies and encoded logins, outside their headers
    ("<Cookie sessionid={} for shop.test/>", BODY.lower()),
    ("/cart;jsessionid={}", HEX),
    ('{{"name": "PHPSESSID", "value": "{}"}}', HEX),
    ("ASP.NET_SessionId={}; path=/", BODY),
    ("connect.sid={}; Path=/; HttpOnly", f"s%3A{BODY}.{BODY}%2BaZ09xQ1w2e"),
    ('{{"name": "connect.sid", "value": "{}"}}', f"s:{BODY}.{BODY}+aZ09/Q1w2e"),
    ("<Cookie _shop_session={} for shop.test/>", f"{BODY * 2}--{BODY}%3D%3D"),
    ("{{'laravel_session': '{}'}}", BODY * 4),
    ("session={}; Path=/", f".eJw{BODY}.Zq81mX.{BODY[:27]}"),
    ("Log in with Basic {}, please", "YWRhOnN3b3JkZmlzaA=="),
    ("LOGIN=YWRhOnNr{}", "LXByb2otWnE4MW1YdzQ3UnRZYjAyTHBLZDk="),
    ("'basic {}'", "YWRhOmxvdmVsYWNl"),
    # Headers
    ("Proxy-Authorization: DeepL-Auth-Key {}\nHost: x", BODY),
    ("Authorization: Digest {}\nHost: x", 'username="ada", response="6629fae4"'),
    ("Set-Cookie: {}\nHost: x", "a=1; sid=abc; Path=/"),
    ("curl -H 'X-Auth-Token: {}' x", BODY),
    ('{{"headers": [["accept", "*/*"], ["x-api-key", "{}"]]}}', BODY),
    ('[{{"name": "Authorization", "value": "{}"}}]', "Bot abcdefgh"),
    ('request.setHeader("Authorization", "{}");', "Basic YWRh"),
    # Commands
    ("curl --user 'ada:{}' x", "swordfish"),
    ("mysql -uroot -p{} shop", "swordfish"),
    ("docker login -u ada -p {} registry.test", "swordfish"),
    ("smbclient //files/share -U ada%{} -c ls", "swordfish"),
    (r"rpcclient --user=SHOP\ada%{} files", "sword:fish"),
    ("http -a ada:{} GET shop.test", "pw"),
    ("xh POST shop.test -A bearer -a {}", BODY),
    ("Command '['https', '--auth', 'ada:{}', 'shop.test']' failed", "pw"),
    ("redis-cli -h cache -a {} ping", "swordfish"),
    ("deploy --client-secret={} --region eu", "swordfish"),
    ("Command '['deploy', '--token', '{}']' failed", BODY),
    ("CREATE USER ada WITH PASSWORD '{}';", "swordfish"),
    ("CREATE USER ada IDENTIFIED BY '{}';", "swordfish"),
    # Code, markup and prose
    ('{{"credentials": {{"type": "api_key", "value": "{}"}}, "n": "x1y2z3w4"}}', BODY),
    ('get(url, auth=("ada", "{}"))', "swordfish"),
    ('HTTPBasicAuth("ada", "{}")', "swordfish"),
    ('const apiKey: string = "{}";', "abc"),
    ("'password' => '{}',", "swordfish"),
    ('os.getenv("API_KEY", "{}")', BODY),
    ('<add key="ApiKey" value="{}"/>', "abc"),
    ("<wsse:Password>{}</wsse:Password>", "swordfish"),
    ("- **API key**: `{}`", "abc123"),
    ("My Cohere token is {}, is it valid?", BODY),
    ("Invalid API key {}.", BODY),
    ("| user | ada |\n| password | {} |", "hunter22"),
    ("Password:\n{}\nRemember me", "hunter22"),
    ("The password for ada is {}.", "hunter22"),
    ('<property name="password">{}</property>', "swordfish"),
    ("/go?to=x%3Fapi_key%3D{}", BODY),
    ("curl -b '{}' x", "sid=abc"),
    ("DB_PW={}", "swordfish"),
]
ORDINARY = [
    "I forgot my password: can you reset it?",
    "The password is wrong. The secret: be kind. The key: 42 steps.",
    "max_tokens=512, key=lambda x: x, token: Hello",
    f'{{"next_page_token": "{BODY}", "key": "{BODY}"}}',
    "Client(api_key=api_key, password=os.environ['PW'], secret=settings.secret, password=None)",
    "Authorization: Bearer {access_token}, or Authorization: Bearer $ACCESS_TOKEN",
    "if cookie == 0 or password==other1: ...",
    "def log_in(password: str, api_key: str | None): ...",
    "the bearer of bad news, Bearer authentication, task-management-and-risk-assessment",
    "sk-learn-is-a-library-for-learning hf_hub_download_and_cache_files",
    "123e4567-e89b-42d3-a456-426614174000 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "https://example.com:8080/a@b and ada@example.com",
    "A file starts with -----BEGIN PRIVATE KEY----- and goes on.",
    "A password is 12-64 characters. The API key is invalid. The secret is well-known.",
    "Passwords: never reuse them. Authorization: pending review. Cookie: oatmeal with raisins",
    'name = input("Password: ") or getpass("Again: ")',
    "Client(api_key=mine, token=self.token, secret=get_secret(name))",
    "password: ${DB_PASSWORD}, API_KEY=<your key>, postgres://ada:${PASSWORD}@db",
    "OLDPWD=/srv/shop2\nCACHE_KEY=9fceb02d0ae598e95dc970b74767f193\nSSH_KEY_PATH=~/.ssh/id_ed25519",
    "mkdir -p out2027; ssh -p 2222 host; docker run -p 80:80 -u node:node x; mysql -p shop2",
    "docker login --password-stdin registry2.test; sort --key 2 a; x --token-file /run/a1b2c3d4",
    '{"password": {"type": "string", "title": "Password"}, "required": ["password", "user"]}',
    '{"credentials": ["RN-204981", "Ph.D."], "stop_token": "<|end_of_text_marker|>"}',
    "The cache key is 9fceb02d0ae598e95dc970b74767f193. Pay the bearer 1,500.00 on demand.",
    "http://localhost:3000/@ada/posts?key=price_per_unit_in_euros&code=404",
    "auth = BasicAuth(user=name)\ntoken = base64.b64encode(pair)\nclient_secret: ClientSecret\n",
    '__all__ = ["APIKey", "AsyncAPIKeysWithRawResponse"]; API_KEY = "OPENAI_API_KEY"',
    "socks5://<user>:<password>@proxy\nOPENAI_API_KEY=sk-...",
    f'{{"session_id": "{HEX}", "sessionId": "{HEX}"}} sessionid=None',
    f"sid=SM{HEX}, session=customer-support-for-ada-123e4567-e89b-42d3-a456-426614174000",
    f'{{"session": {{"checksum": "{HEX * 2}"}}}} with Session(engine) as session: ...',
    "ada:${PASSWORD}@tcp(db)/shop, alias:@/components, at 12:30@home",
    "curl https://shop.test | tee -a log:2027; date -U +%Y; smbclient -U ada //files/share",
    "Basic JavaScript, basic OAuth2 flows and Basic Authentication",
    "hf_HubDownloadManagerConfig and sk-2027-summer-collection-blue",
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_a_secret_in_text(template, secret):
    masked = Masker().text(template.format(secret))
    assert re.sub(LABEL, "?", masked) == template.format("?")
    assert Masker().text(masked) == masked
    padding = "Nothing here.\n" * 50  # a long text is screened in another way
    assert Masker().text(padding + template.format(secret)) == padding + masked


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays_as_it_is(text):
    assert Masker().text(text) == text


@given(
    st.lists(st.sampled_from([t.format(s) for t, s in SECRETS] + ORDINARY), max_size=4),
    st.randoms(),
    st.booleans(),
)
def test_a_stream_is_masked_as_its_whole_text_is(lines, random, with_details):
    text = "\n".join([*lines, "Call +44 20 7946 0958 or pay 4242 4242 4242 4242"])
    masker = Masker(["emails", "phones", "cards"] if with_details else True)
    written, settled, end = "", 0, 0
    while end < len(text):
        end += random.randint(1, 6)
        piece, settled = masker.settled(text[:end], settled)
        written += piece
    at_once, end = masker.settled(text, 0)
    assert written + masker.rest(text, settled) == at_once + masker.rest(text, end)


def test_a_key_that_a_text_names_is_masked_all_through_it():
    masked = Masker().text(f'{{"url": "/v1/{BODY}/rates", "api_key": "{BODY}"}}')
    assert re.sub(LABEL, "?", masked) == '{"url": "/v1/?/rates", "api_key": "?"}'


@pytest.mark.parametrize("user", ["a", "ad", "ada"])
@pytest.mark.parametrize("key", [HEX, KEY], ids=["of a variable", "of a shape"])
def test_a_key_in_base64(user, key, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", HEX)
    masked = Masker().text(base64.b64encode(f"{user}:{key}".encode()).decode())
    head, tail = re.split(LABEL, masked)
    assert len(head + tail) <= 12


def test_only_a_tail_that_could_begin_a_secret_is_held_back():
    assert Masker().settled("The answer is forty", 0)[0] == "The answer is forty"
    assert Masker().settled("The key is called sk-pr", 0)[0] == "The key is called "


@pytest.mark.parametrize("text", [t.format(s) for t, s in SECRETS] + ORDINARY)
def test_a_stream_may_break_after_any_character(text):
    masker, written, settled = Masker(), "", 0
    for end in range(1, len(text) + 1):
        piece, settled = masker.settled(text[:end], settled)
        written += piece
    assert written + masker.rest(text, settled) == masker.text(text)
