"""The recorded effort that `demo` replays. A model wrote both its replies and its answers."""
