"""The names of files that may hold keys."""

from __future__ import annotations

import fnmatch
import re

_KEYS = """
    .env* *.env .flaskenv .dev.vars *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.keytab *.kdbx *.gpg
    id_rsa* id_dsa* id_ecdsa* id_ed25519* .ssh .gnupg .aws .azure .kube kubeconfig .docker .dockercfg
    .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .s3cfg .boto .htpasswd .git-credentials .vault-token
    .credentials* .secret* secrets *.secret *.secrets *.tfstate *.tfstate.* *.tfvars *.tfvars.json
    *credentials.json credentials.y*ml credentials.toml credentials.ini credentials.txt credentials.csv
    secrets.json secrets.y*ml secrets.toml secrets.ini secrets.txt client_secret*.json service[-_]account*.json
"""
_COPIES = r"ba?k|backup|bkp|old|new|orig|original|saved?|sw[a-p]|te?mp|copy|prev|rej|disabled|副本"
_STAGES = r"local|dev|development|test|testing|ci|qa|uat|stage|staging|preview|sandbox|preprod|prod|production|live"
_ADDITION = re.compile(rf"(?<=[^._ -])(?:[._ -]{{1,3}}(?:(?:{_COPIES}|{_STAGES})\d*+|\d++|~\d++~|\(\d++\)))(?![^._ -])")
_LEAD = re.compile(rf"(?:(?:copy of|{_COPIES}|{_STAGES})\d*+[._ -]{{1,3}})*+")
_TEMPLATE = re.compile(
    r".*[._-](?:example|sample|template|tmpl|tpl|dist)|(?:.*[._-])?(?:example|sample|template)\.(?:env|json|ya?ml|toml)"
)
_SOURCE = """
    py pyi ipynb js jsx mjs cjs ts tsx mts cts map vue svelte astro html css scss go rs c h cc cpp hpp m mm swift java
    kt kts scala groovy gradle cs fs csproj rb erb php pl pm lua r jl dart ex exs erl hs ml clj cljs el nix zig nim sh
    bash zsh fish nu ps1 bat cmake mk tf sql proto graphql md mdx rst adoc svg png jpg
"""
_MANIFESTS = ("env", "env.json", "env.yml", "env.yaml", "env.toml")  # a program, or a list of packages


def any_of(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs.split())))


_LISTED = any_of(_KEYS)


def may_hold_keys(name: str, is_folder: bool) -> bool:
    """Of a folded name: one that is listed, or a backup, an editor's copy or a stage of one."""
    if is_folder and "." not in name:  # secrets-test/ is a package like any other
        return bool(_LISTED.match(name))
    if not is_folder and (rest := _LEAD.sub("", name, count=1)) != name and _is_surely_one(rest):
        return True
    if not is_folder and _TEMPLATE.fullmatch(name):
        return bool(_LISTED.match(name)) and "env" not in re.split("[._-]", name)
    bare = re.sub(r"^\.?#|#$|(?<!\d)~+$|^\.(?=.+\.sw[a-p]$)", "", name)
    plain = _ADDITION.sub("", bare).rstrip("~")
    if any(map(_LISTED.match, (name, bare, plain, f".{plain}" if name == f".{bare}" else ""))):
        return True
    if is_folder or name in _MANIFESTS or ("." in plain and plain.rpartition(".")[2] in _SOURCE.split()):
        return False
    # Whatever else follows a key file's name, as in prod.env.before-the-move, it is still that file.
    starts = [plain[: dot.start()] for dot in re.finditer(r"\.|$", plain)]
    return plain == "credentials" or starts[0] == "env" or any(map(_LISTED.match, starts))


def _is_surely_one(name: str) -> bool:
    """Of what follows a word such as `prod-` or `test_`, with which many source files begin too."""
    plain = _ADDITION.sub("", name)
    if plain == "env":
        return plain != name
    is_data = plain.rpartition(".")[2] not in _SOURCE.split() if "." in plain else plain.startswith("id_")
    return is_data and bool(_LISTED.match(plain))
