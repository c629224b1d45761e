import pytest

from orchestrator.adapters.files.fence import Fence
from orchestrator.domain.errors import PathClosed

CLOSED = """
    prod.env.bak env.production env.production.local ENV.Staging env-prod env_local env.bak prod.env~ #prod.env#
    .prod.env.swp ..env.swo .id_rsa.swp #.env# .#prod.env prod.env.2024-01-31 prod.env.bak2 prod.env_old app.env.local
    prod.env.~1~ prod.env.txt server.key.orig tls.pem.1 secrets.prod.yaml credentials.json.old credentials.bak .npmrc~
    .netrc.save prod.tfvars.backup env.production.json secrets.old/a.txt .ssh.bak/config kubeconfig-prod
    prod.env.before-the-move env.eu-west tls.key.ana prod.env.gz .env.example.local .env.example/a id_rsa.example
    prod-secrets.yaml backup-secrets.yml old_id_rsa prod-env.bak old-prod-secrets.json .flaskenv
"""
OPEN = """
    env.py environment.ts env.d.ts env.test.ts env.production.ts app.env.ts env.go env.md env/setup.py bin/env
    env.py.bak secrets.py secrets.test.ts credentials.py credentials/store.py key.py hot.key.js main.py~
    environment.yml env_test.go .env.example .env.production.sample .env-template env.example example.env
    prod.env.dist prod.tfvars.example env.yml secrets.example.yaml test_secrets.py test_env.py dev-env.yml
    test-secrets/a.py dev-env.example new_key.py test_env.bats test_secrets.robot test_id_rsa_parser.py
    dev-env.dockerfile copy-secrets
"""
SPACED = ("prod.env copy", "credentials (1).json", "secrets - Copy.yaml", "Copy of secrets.yaml")


@pytest.mark.parametrize("path", [*CLOSED.split(), *SPACED])
def test_other_spellings_of_a_key_file_are_closed(tmp_path, path):
    with pytest.raises(PathClosed, match="may hold keys"):
        Fence(tmp_path).admit(path)


def test_ordinary_source_is_open(tmp_path):
    assert [Fence(tmp_path).admit(path).name for path in OPEN.split()] == OPEN.split()


def test_a_template_that_is_the_key_file_by_a_link_is_closed(tmp_path):
    (tmp_path / ".env").symlink_to(".env.example")
    (tmp_path / ".env.sample").symlink_to("prod.env")
    for name in (".env.example", ".env.sample"):
        with pytest.raises(PathClosed, match="may hold keys"):
            Fence(tmp_path).admit(name)
