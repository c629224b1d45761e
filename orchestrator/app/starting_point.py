"""What a new effort starts from: the idea, and the documents and pictures of --from."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.adapters.files.pictures import is_picture, load_picture
from orchestrator.app.arguments import folder_of
from orchestrator.app.session import Session
from orchestrator.domain.errors import InputEnded, WayfinderError
from orchestrator.domain.pictures import MOST_PICTURES, Blocks
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text

DOCUMENT_LIMIT = 500_000  # bytes of text in all; it is sent with every call of the charting interview


def read_documents(args: Namespace) -> dict[str, str]:
    from orchestrator.adapters.files.contents import is_document, whole_text

    documents, size = {}, 0
    for name in args.documents or ():
        if is_picture(name):
            continue
        path = folder_of(args) / name
        try:
            documents[name] = whole_text(path)
            size += len(documents[name].encode(errors="replace")) if is_document(path) else path.stat().st_size
        except OSError as error:
            raise WayfinderError(Text("Could not read {path}: {reason}.", path=name, reason=error.strerror)) from error
        if size > DOCUMENT_LIMIT:
            raise WayfinderError(Text("--from takes 500 KB of text in all, and {path} goes past that.", path=name))
    return documents


async def ask_for_idea(session: Session, effort: str) -> str:
    options = (
        Option(Text("Start from the name alone"), Text("The interview draws out the rest.")),
        Option(Text("Cancel")),
    )
    about = Text("Charting {effort}", effort=effort)
    answer = await session.ask(
        Prompt(Text("What is the idea? Loose is fine."), options, about, free_text=Text("or type or paste the idea"))
    )
    if answer.option == 2:
        raise InputEnded
    return answer.text or effort


def read_pictures(args: Namespace) -> Blocks:
    names, blocks = dict.fromkeys(filter(is_picture, args.documents or ())), []
    if len(names) > MOST_PICTURES:
        raise WayfinderError(Text("--from takes at most {count} pictures.", count=MOST_PICTURES))
    for name in names:
        try:
            blocks += load_picture(folder_of(args) / name, name)
        except OSError as error:
            raise WayfinderError(Text("Could not read {path}: {reason}.", path=name, reason=error.strerror)) from error
    return blocks
