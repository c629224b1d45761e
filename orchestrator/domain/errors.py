"""Expected failures. Each message says what failed, where, and what to do next."""


class WayfinderError(Exception):
    """Shown as its message alone, never as a traceback."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class UsageError(WayfinderError):
    """The command line asks for something that makes no sense."""


class UnreadableMap(WayfinderError):
    pass


class UnfinishedMerge(WayfinderError):
    """One of the map's files holds git's conflict markers."""


class NoSuchEffort(WayfinderError):
    pass


class AmbiguousEffort(WayfinderError):
    pass


class NoSuchTicket(WayfinderError):
    """No ticket matches, or several do."""


class TicketUnavailable(WayfinderError):
    """The ticket is closed, blocked, waiting or somebody else's."""


class BrokenRule(WayfinderError):
    """A change that the method does not allow."""


class ToolRefused(WayfinderError):
    """A tool would not do what the model asked. The message tells the model how to try again."""


class PathClosed(ToolRefused):
    def __init__(self, message: str, why: str) -> None:
        super().__init__(message)
        self.why = why  # for the person


class NeedsApproval(WayfinderError):
    """A command starts with an allowed prefix, but might do more than that allows."""


class GitFailed(WayfinderError):
    pass


class StepFailed(WayfinderError):
    """One conversation could not go on. The rest of the run can."""


class NoRoom(BrokenRule, StepFailed):
    """A text is more than its place in the tracker takes."""


class ModelRefused(StepFailed):
    pass


class ContextFull(StepFailed):
    pass


class HistoryRejected(StepFailed):
    """The API will not accept this conversation's past, so only a fresh one can go on."""


class ToolsOutdated(StepFailed):
    """The model has turned out to need other tools than this conversation began with."""


class ModelUnavailable(WayfinderError):
    """No call can succeed until the person acts: a bad key, a spend limit, an unknown model."""


class BudgetReached(WayfinderError):
    """The run pauses: its budget is spent, or a plan's limit is reached."""


class InputEnded(Exception):
    """The person has left: end of input, or /quit. It pauses the run and is never an answer."""
