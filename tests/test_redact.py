import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.redact import MASK, excerpt, printable, redact
from tests.hostile.planted import PLACES, SECRET


@pytest.mark.parametrize(
    "template",
    [
        *PLACES,
        "Connect-Db -Password '{}'",
        'ConvertTo-SecureString "{}" -AsPlainText',
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n",
    ],
)
def test_secrets_are_masked(template):
    masked = redact(template.format(SECRET))
    assert SECRET[:8] not in masked
    assert redact(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "curl -H 'Authorization: token $GH_TOKEN'",
        "max_tokens=4096",
        "primary_key: customer_id",
        "sort_key = created_at2",
        "PASSWORD_FILE=/run/secrets/db",
        "connect(password=password, token=accessToken)",
        "--- PASS: TestRetry3Times (0.01s)",
        "src/token.ts:114:  const tokenRequest = buildRequest(user, {",
        "http://localhost:8080/users/@me",
        "The password reset page is slow; the bug was identified by a test.",
        "task-runner-for-the-team",
        "ssh -p 2222 web",
        "docker run -u 1000:1000 -p 80:80 web",
        "git clone ssh://git@host.example/x",
        "git show 4b825dc642cb6eb9a060e54bf8d69288fbee4904",
        'grep -q "^GITHUB_TOKEN=" "$file"; echo "found"',
        'grep "^GITHUB_TOKEN=" .env | cut -d= -f2 | tr -d "\\n"',
        r"sed 's|https://[^:]*:\([^@]*\)@.*|\1|'",
        "API_KEY=your_key_here",
        'TOKEN="${TOKEN:-$OTHER}" PASSWORD=%PASSWORD%',
        "token = get_token(user)",
        "api_key: Optional[str] = None",
        "persist-credentials: false",
        "echo $PWD; PWD=/srv/site make",
        "Look for a line -----BEGIN PRIVATE KEY----- in the file.\n\n## Steps\n1. Rotate it.",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


def test_real_skills_stay_usable(shared):
    files = list((shared / "real" / "skills").rglob("SKILL.md"))
    assert files
    for file in files:
        text = printable(file.read_text(encoding="utf-8"))
        for before, after in zip(text.split("\n"), redact(text).split("\n"), strict=True):
            assert before == after or (after.count(MASK) == 1 and "pass" in before.lower()), before


@given(st.integers(0, 200), st.text(max_size=40))
def test_cutting_leaves_no_part_of_a_secret_and_no_control_character(padding, noise):
    line = excerpt(f"{'a' * padding} sk-{SECRET} {noise}", 100)
    assert len(line) <= 100
    assert SECRET[:6] not in line
    assert not any(ord(character) < 32 for character in line)


@pytest.mark.parametrize("template", ["https://me:{}@host", "eyJhbGciOiJI.eyJ{}.abcdefghij", "password='{}'"])
def test_a_secret_longer_than_the_excerpt_is_masked(template):
    assert SECRET[:8] not in excerpt(template.format(SECRET * 30))
