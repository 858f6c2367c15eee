"""Settings. From weakest to strongest: the user's file, the repository's file, the environment, flags."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from foureyes.domain.errors import UsageError
from foureyes.domain.findings import Severity
from foureyes.domain.text import digest, one_line, well_formed
from foureyes.domain.workflow import Policy

REPOSITORY_FILE = ".foureyes.toml"
MAX_FILE_BYTES = 1 << 20
MAX_INSTRUCTIONS = 100_000  # characters
MAX_CHECK = 30_000  # characters, so that in any script it fits in one argument of a command
PREFIX = "FOUREYES_"
COMMAND_KEYS = ("codex", "checks", "executor")  # these name programs, so a repository's file needs trust

Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=7 * 24 * 3600)]
Name = Annotated[str, Meta(min_length=1)]


class Settings(Struct, frozen=True, kw_only=True):
    codex: Name | None = None
    model: Name | None = None
    effort: Name | None = None
    plan_model: Name | None = None
    plan_effort: Name | None = None
    instructions: Annotated[str, Meta(max_length=MAX_INSTRUCTIONS)] = ""
    block_on: Severity = "medium"
    max_rounds: Count = 5
    max_tokens: Count | None = None
    checks: tuple[Annotated[str, Meta(min_length=1, max_length=MAX_CHECK)], ...] = ()
    executor: Name | None = None
    ephemeral: bool = False
    concurrency: Count = 16
    check_timeout: Seconds = 600
    turn_timeout: Seconds = 1800
    silence_timeout: Seconds = 600
    edit_timeout: Seconds = 3600
    retry_budget: Annotated[float, Meta(ge=0)] = 60

    @property
    def policy(self) -> Policy:
        return Policy(self.block_on, self.max_rounds, self.max_tokens)


class Loaded(Struct, frozen=True):
    settings: Settings
    notices: tuple[str, ...] = ()  # about what was left out


def state_folder() -> Path:
    return _folder("user_state_path")


def user_file() -> Path:
    return _folder("user_config_path") / "config.toml"


def load(shared: Mapping[str, Any] = {}, trusts: Callable[[str], bool] = lambda _: False) -> Loaded:
    """`shared` is the repository's file, parsed, and `trusts` takes a `trust_digest`."""
    commands = commands_in(shared)
    untrusted = tuple(commands) if commands and not trusts(trust_digest(commands)) else ()
    allowed = {key: value for key, value in shared.items() if key not in untrusted}
    settings = Settings(**read(user_file()) | allowed | _from_environment(os.environ))
    notice = f"{REPOSITORY_FILE} names commands that aren't run ({', '.join(untrusted)}). See `foureyes trust`."
    return Loaded(settings, (notice,) if untrusted else ())


def commands_in(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: values[key] for key in COMMAND_KEYS if values.get(key)}


def trust_digest(commands: Mapping[str, Any]) -> str:
    return digest(commands)


def read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return parse(file.read(MAX_FILE_BYTES + 1), str(path))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Fix that, or remove it.") from error


def parse(content: bytes, origin: str) -> dict[str, Any]:
    if not content:
        return {}
    if len(content) > MAX_FILE_BYTES:
        raise UsageError(f"{origin} is larger than {MAX_FILE_BYTES >> 20} MB. It should hold only a few settings.")
    try:
        values = msgspec.toml.decode(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UsageError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{origin} is not valid TOML: {error}. Fix that line.") from error
    for key in values.keys() - set(Settings.__struct_fields__):
        nearest = _nearest(key, Settings.__struct_fields__, cutoff=0)
        raise UsageError(f"{origin} has an unknown setting, `{key}`. Did you mean `{nearest}`?")
    return _converted(values, lambda key: f"`{key}` in {origin}")


def _from_environment(environment: Mapping[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in environment.items():
        key = name.removeprefix(PREFIX).lower()
        if not name.startswith(PREFIX) or not value or key in ("home", "gate"):
            continue
        if key in Settings.__struct_fields__:
            values[key] = well_formed(value).splitlines() if key == "checks" else well_formed(value)
        # Other names are left alone: a CI job may keep its own, such as a key, under our prefix.
        elif nearest := _nearest(key, Settings.__struct_fields__, cutoff=0.8):
            raise UsageError(f"{name} is not a setting. Did you mean {PREFIX}{nearest.upper()}?")
    return _converted(values, lambda key: PREFIX + key.upper())


def _converted(values: dict[str, Any], name: Callable[[str], str]) -> dict[str, Any]:
    converted = {}
    for key, value in values.items():
        try:
            converted[key] = getattr(msgspec.convert({key: value}, Settings, strict=False), key)
        except msgspec.ValidationError as error:
            problem = "Expected critical, high, medium or low" if key == "block_on" else str(error).split(" - at ")[0]
            raise UsageError(f"{name(key)} can't be {one_line(repr(value), 80)}. {problem}.") from error
    return converted


def _nearest(key: str, known: Iterable[str], cutoff: float) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(key.lower(), known, 1, cutoff)), None)


def _folder(kind: str) -> Path:
    if home := os.environ.get("FOUREYES_HOME"):
        return Path(home).expanduser().absolute()
    import platformdirs

    folder: Path = getattr(platformdirs, kind)("foureyes", appauthor=False)
    return folder
