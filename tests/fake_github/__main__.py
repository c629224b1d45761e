"""python -m tests.fake_github: serves until it is interrupted. The first line of output is its URL."""

import argparse
import re
import threading
from contextlib import suppress

from tests.fake_github.server import FakeGitHub


def main():
    about = "A fake of GitHub Issues. Any token has write access, and any repository exists."
    parser = argparse.ArgumentParser(prog="python -m tests.fake_github", description=about)
    parser.add_argument("--port", type=int, default=0, help="0, the default, takes a free one")
    parser.add_argument("--repo", default="acme/plans", metavar="OWNER/NAME", help="a repository to start with")
    args = parser.parse_args()
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", args.repo):
        parser.error("--repo takes OWNER/NAME")
    try:
        github = FakeGitHub(args.repo, port=args.port, accept_all=True)
    except (OSError, OverflowError) as error:
        parser.exit(1, f"Cannot start: {error}\n")
    with github, suppress(KeyboardInterrupt):
        print(github.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
