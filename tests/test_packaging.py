import re
import tomllib
from importlib.metadata import version
from pathlib import Path

import foureyes

ROOT = Path(__file__).parent.parent


def test_there_is_one_version():
    newest = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)[1]
    assert foureyes.__version__ == version("foureyes") == newest


def test_the_lock_file_names_only_pypi():
    lock = (ROOT / "uv.lock").read_text(encoding="utf-8")
    assert tomllib.loads(lock)["package"]
    assert set(re.findall(r"\w+://([^/\"]*)", lock)) == {"pypi.org", "files.pythonhosted.org"}
