"""`config.toml`: loaded once at the edge and handed down."""

import os
import platform
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import Ge, Gt, Le, Predicate
from msgspec import Struct

from skillgauge.errors import BadValueError, SkillgaugeError
from skillgauge.wording import Lang

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler
    from pydantic_core import CoreSchema

MAX_SETTINGS_BYTES = 2**20

Rate = Annotated[float, Ge(0)]
Seconds = Annotated[float, Gt(0), Le(7 * 86_400)]
Folder = Annotated[str, Predicate(lambda path: "\0" not in path)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the settings. A misspelt key is an error, not a setting that silently does nothing.

    pydantic validates the file into these records, and is imported only where there is a file.
    It reads the limits of `annotated_types`, not msgspec's.
    """

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: object, handler: "GetCoreSchemaHandler") -> "CoreSchema":
        from skillgauge.settings_file import table_schema

        return table_schema(cls, handler)


class Price(Section, frozen=True):
    """USD for a million tokens. A cache rate that is left out is the input rate."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None


class Scoring(Section, frozen=True):
    creative: tuple[str, ...] = ()
    not_creative: tuple[str, ...] = ()


class Lint(Section, frozen=True):
    disable: tuple[str, ...] = ()


class Judge(Section, frozen=True):
    """To write this table is to choose a judge. `api_key_env` names the variable that holds the key."""

    enabled: bool = True
    agent: Literal["hermes", "claude-code", "codex"] | None = None
    executable: Folder | None = None
    api: Literal["anthropic", "openai"] | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    max_tokens: Annotated[int, Ge(256)] = 4096
    timeout: Seconds = 120
    opinions_count: bool = False

    def __post_init__(self) -> None:
        """What is sent must go where the user thinks, so a table that says two things is refused."""
        if self.agent and (self.api or self.base_url or self.api_key_env):
            raise BadValueError(
                "`agent` answers on its own login; leave out `api`, `base_url` and `api_key_env`"
            )
        if self.executable and not self.agent:
            raise BadValueError("`executable` needs `agent`, to say which agent it is")
        if self.api == "openai" and not self.model:
            raise BadValueError('`api = "openai"` needs `model`')


class Notify(Section, frozen=True):
    """`urls` are apprise's, for alerts straight from the daemon."""

    urls: tuple[str, ...] = ()
    digest: Literal["off", "weekly", "fortnightly"] = "off"


class Lab(Section, frozen=True):
    agent: Literal["hermes", "claude-code", "codex", "command"] = "hermes"
    executable: str | None = None
    command: tuple[str, ...] = ()
    home: Folder | None = None
    model: str | None = None
    jobs: Annotated[int, Ge(1), Le(64)] = 2
    timeout: Seconds = 600
    budget: Rate = 5
    max_turns: Annotated[int, Ge(1)] = 30
    skip_approvals: bool = False
    copy_login: bool = False
    queue_secrets: bool = False
    embedding_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Team(Section, frozen=True):
    url: str | None = None
    machine: str | None = None
    share_text: bool = False
    every: Annotated[float, Ge(1)] = 300

    @property
    def is_on(self) -> bool:
        return bool(self.url or os.environ.get("SKILLGAUGE_TEAM_URL"))

    def server_url(self) -> str:
        if url := os.environ.get("SKILLGAUGE_TEAM_URL") or self.url:
            return url
        raise SkillgaugeError("set `url` under [team] in the settings, or SKILLGAUGE_TEAM_URL")

    def machine_name(self) -> str:
        return self.machine or platform.node()


class Settings(Section, frozen=True):
    lang: Lang = "en"
    homes: tuple[Folder, ...] = ()
    scoring: Scoring = Scoring()
    lint: Lint = Lint()
    judge: Judge = Judge(enabled=False)
    notify: Notify = Notify()
    lab: Lab = Lab()
    team: Team = Team()
    prices: dict[str, Price] = {}


def data_folder() -> Path:
    """Where the database and `config.toml` live. It may not exist yet."""
    if chosen := os.environ.get("SKILLGAUGE_HOME"):
        return Path(os.path.expanduser(chosen)).absolute()
    from platformdirs import user_data_path

    return user_data_path("skillgauge", appauthor=False)


def load_settings(folder: Path) -> Settings:
    file = folder / "config.toml"
    try:
        if file.stat().st_size > MAX_SETTINGS_BYTES:
            raise SkillgaugeError(
                "{file}: over the limit of {size} MB",
                file=file,
                size=MAX_SETTINGS_BYTES >> 20,
            )
        text = file.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return Settings()
    except UnicodeDecodeError:
        raise SkillgaugeError("{file}: not UTF-8 text; save it again as UTF-8", file=file) from None
    except (OSError, ValueError) as error:
        raise SkillgaugeError("{file}: {error}", file=file, error=error) from None
    from skillgauge.settings_file import validated

    try:
        return validated(text, Settings)
    except ValueError as error:
        raise SkillgaugeError("{file}: {error}", file=file, error=error) from None
