"""Real folders and real repositories for the adapters' tests."""

import subprocess


def git(root, *args):
    identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.invalid", "-c", "core.quotePath=false"]
    done = subprocess.run(["git", *identity, *args], cwd=root, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def repository(root, *, commit=True):
    root.mkdir(exist_ok=True)
    git(root, "init", "-q")
    git(root, "symbolic-ref", "HEAD", "refs/heads/main")
    if commit:
        write(root, {"app.py": "print('hello')\n"})
        git(root, "add", ".")
        git(root, "commit", "-qm", "Start")
    return root
