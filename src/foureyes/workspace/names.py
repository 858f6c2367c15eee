"""What a file's name says about it."""


def _words(text: str) -> frozenset[bytes]:
    return frozenset(text.encode().split())


_CODE_SUFFIXES = _words("""
    asm astro awk bash bat bzl c cc cjs clj cljs cmake cmd coffee cpp cr cs cts cu cuh cxx d dart dockerfile el elm erl
    ex exs f90 fish fs gemspec go gradle groovy h hh hpp hs inc java jl js jsx ksh kt kts lisp lua m mjs mk ml mm mts
    nim nix pas php phtml pl pm ps1 psm1 pth py pyi pyw pyx r rake rb rs s scala scm sh sol svelte swift tcl tf ts tsx v
    vb vbs vue zig zsh
""")
_CODE_NAMES = _words("""
    cmakelists.txt containerfile dockerfile gemfile jenkinsfile justfile makefile package.json procfile pyproject.toml
    rakefile vagrantfile
""")
_TEXT_SUFFIXES = _words(
    "cfg conf css erb htm html ini ipynb j2 json jsp md proto rst scss sql svg tfvars toml xml yaml yml"
)
_LOCK_NAMES = _words(
    "go.sum npm-shrinkwrap.json package-lock.json packages.lock.json pnpm-lock.yaml .terraform.lock.hcl"
)

_CREDENTIAL_NAMES = _words("""
    .dev.vars .dockercfg .envrc .flaskenv .git-credentials .htpasswd .my.cnf .netrc .npmrc .pgpass .pypirc .s3cfg
    .secrets .vault-token _netrc credentials credentials.json credentials.toml credentials.yaml credentials.yml
    env.local id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk id_rsa kubeconfig local.settings.json secrets.json
    secrets.toml secrets.yaml secrets.yml
""")
_CREDENTIAL_SUFFIXES = _words("env jks kdbx key keystore keytab p12 pfx ppk tfstate")
_CREDENTIAL_PATHS = (b".codex/auth.json", b".docker/config.json", b".kube/config")
_BACKUP_SUFFIXES = _words("backup bak old orig save swp")
# Ansible and Helm keep code in files such as `tasks/secrets.yml`.
_YAML_CODE_FOLDERS = _words("handlers tasks templates")
_HINTS = {b"credentials", b"secret", b"id_", b"netrc", *_CREDENTIAL_NAMES, *_CREDENTIAL_PATHS}
_HINTS |= {b"." + suffix for suffix in _CREDENTIAL_SUFFIXES}
# Every credential's path, in lower case, holds one of these.
CREDENTIAL_HINTS = [hint for hint in _HINTS if not any(other != hint and other in hint for other in _HINTS)]
_TEMPLATE_WORDS = _words("default defaults dist example examples sample schema template tmpl tpl")
# Source where it is committed, and the place for secrets where it isn't.
_PRIVATE_NAMES = _words("""
    .env.sh .yarnrc.yml credentials.yaml credentials.yml env.sh local_settings.py secrets.py secrets.sh secrets.yaml
    secrets.yml
""")
# Where a private key is likely enough to look, among files that are otherwise never read.
_KEY_SUFFIXES = _words("asc bak json old p8 pem priv txt")

# Ignored folders that are huge, and hold other people's code.
_DEPENDENCY_FOLDERS = _words("""
    .cache .git .gradle .mypy_cache .next .nox .pytest_cache .ruff_cache .terraform .tox .venv __pycache__
    bower_components node_modules site-packages target vendor venv
""")


def is_code(path: bytes) -> bool:
    name, suffix = _split(path)
    return (
        suffix in _CODE_SUFFIXES
        or name in _CODE_NAMES
        or path.startswith(b".github/workflows/")
        or (name.startswith(b"dockerfile.") and suffix != b"env")
        or (suffix in (b"yaml", b"yml") and _split(path.rpartition(b"/")[0])[0] in _YAML_CODE_FOLDERS)
    )


def is_text(path: bytes) -> bool:
    return is_code(path) or _split(path)[1] in _TEXT_SUFFIXES


def is_lock_file(path: bytes) -> bool:
    name, suffix = _split(path)
    return suffix in (b"lock", b"lockfile") or name in _LOCK_NAMES


def is_template(path: bytes) -> bool:
    name, suffix = _split(path)
    words = name.replace(b"-", b".").replace(b"_", b".").split(b".")
    return suffix != b"local" and not _TEMPLATE_WORDS.isdisjoint(words)


def is_credential(path: bytes) -> bool:
    """Also under the names that editors and file managers give to copies."""
    name, suffix = _split(_split(path)[0].strip(b"#~").partition(b" copy")[0])
    if suffix in _BACKUP_SUFFIXES:
        name, suffix = _split(name.rpartition(b".")[0])
    named = (
        name in _CREDENTIAL_NAMES
        or suffix in _CREDENTIAL_SUFFIXES
        or name.startswith((b".env.", b".env-", b".env_", b".env~"))
        or (name.startswith(b"client_secret") and suffix == b"json")
        or path.endswith(_CREDENTIAL_PATHS)
    )
    return named and not is_code(path) and not is_template(path)


def is_private_if_ignored(path: bytes) -> bool:
    name, suffix = _split(path)
    return name in _PRIVATE_NAMES or suffix == b"tfvars"


def is_dependency_folder(name: bytes) -> bool:
    return name in _DEPENDENCY_FOLDERS


def may_be_key(path: bytes) -> bool:
    suffix = _split(path)[1]
    return not suffix or suffix in _KEY_SUFFIXES


def _split(path: bytes) -> tuple[bytes, bytes]:
    name = path.rpartition(b"/")[2].lower()
    return name, name.rpartition(b".")[2] if b"." in name else b""
