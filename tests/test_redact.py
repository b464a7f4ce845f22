import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.redact import excerpt, redact

SECRET = "Zq8" + "x7Lm" * 8


@pytest.mark.parametrize(
    "template",
    [
        "export OPENAI_API_KEY={}",
        "密钥是sk-{}，别外传",
        "git clone https://me:{}@host.example/x",
        "curl -H 'Authorization: Bearer {}' x",
        '{{"client_secret": "{}"}}',
        "mysql -u root -p{} shop",
        "tool --password {}",
        "PGPASSWORD='a {}' psql",
        "ghp_{}",
        "数据库密码：{}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n",
    ],
)
def test_secrets_are_masked(template):
    assert SECRET not in redact(template.format(SECRET))


@pytest.mark.parametrize(
    "text",
    [
        "curl -H 'Authorization: token $GH_TOKEN'",
        "max_tokens=4096",
        "task-runner-for-the-team",
        "ssh -p 2222 web",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


@given(st.integers(0, 200), st.text(max_size=40))
def test_cutting_leaves_no_part_of_a_secret_and_no_control_character(padding, noise):
    line = excerpt(f"{'a' * padding} sk-{SECRET} {noise}", 100)
    assert len(line) <= 100
    assert SECRET[:6] not in line
    assert not any(ord(character) < 32 for character in line)
