"""The page as a second front end: served on the loopback interface while a run lasts."""
