import json
from functools import cache

from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

CANNOT = ()


@cache
def private_key():
    return rsa.generate_private_key(65537, 2048).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def environment(url, folder):
    account = {
        "type": "service_account",
        "project_id": "allotments",
        "client_email": "tests@example.invalid",
        "private_key": private_key().decode(),
        "token_uri": f"{url}/token",
    }
    (folder / "account.json").write_text(json.dumps(account))
    return {
        "ANTHROPIC_VERTEX_BASE_URL": url,
        "CLOUD_ML_REGION": "global",
        "GOOGLE_APPLICATION_CREDENTIALS": str(folder / "account.json"),
        "NO_GCE_CHECK": "true",
    }
