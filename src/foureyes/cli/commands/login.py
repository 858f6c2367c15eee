import subprocess

import click

from foureyes import config
from foureyes.codex import find_codex
from foureyes.domain.errors import FoureyesError
from foureyes.workflow.failures import explained


@click.command("login")
@click.option("--api-key", is_flag=True, help="Read an OpenAI API key from stdin.")
@click.option("--device-auth", is_flag=True, help="Log in with a code, on a machine without a browser.")
def command(api_key: bool, device_auth: bool) -> None:
    """Log in to Codex. The login is Codex's own: foureyes never reads or copies it."""
    flags = ["--with-api-key"] * api_key + ["--device-auth"] * device_auth
    with explained():
        # Not supervised: it needs the terminal, and the browser that it opens must outlive it.
        failed = subprocess.call([*find_codex(config.load().settings.codex), "login", *flags])
    if failed:
        raise FoureyesError("Codex did not log in. Its own message is above.")
