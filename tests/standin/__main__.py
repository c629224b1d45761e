"""python -m tests.standin: serves until it is interrupted. The first line of output is its URL."""

import argparse
from contextlib import suppress

from tests.standin.relay import Relay
from tests.standin.server import StandIn


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.standin", description="A stand-in for the models' APIs.")
    parser.add_argument("--port", type=int, default=0, help="0, the default, takes a free one")
    parser.add_argument("--relay", metavar="DIR", help="write each request to DIR and wait for a reply file")
    parser.add_argument("--delay", type=float, default=0, metavar="SECONDS", help="how long each reply takes")
    parser.add_argument("--faults", type=float, default=0, metavar="RATE", help="the share of calls that fail")
    parser.add_argument("--seed", type=int, default=0, help="decides which calls fail")
    parser.add_argument("--log", metavar="FILE", help="append a line of JSON for each call")
    args = parser.parse_args()
    if not 0 <= args.faults <= 1:
        parser.error("--faults takes a rate from 0 to 1")
    if not args.delay >= 0:
        parser.error("--delay takes 0 or more seconds")
    try:
        if args.log:
            open(args.log, "a").close()
        scenario = Relay(args.relay) if args.relay else None
        server = StandIn(scenario, args.delay, port=args.port, faults=args.faults, seed=args.seed, log_file=args.log)
    except (OSError, OverflowError) as error:
        parser.exit(1, f"Cannot start: {error}\n")
    with server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        server.stopping.wait()


if __name__ == "__main__":
    main()
