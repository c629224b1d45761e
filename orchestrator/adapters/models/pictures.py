"""Leaves out the pictures that a model cannot be sent."""

from __future__ import annotations

from dataclasses import replace
from itertools import count

from orchestrator.adapters.models.catalog import Profile
from orchestrator.assets import phrase
from orchestrator.domain.pictures import MOST_PICTURES, pictures_in, swapped
from orchestrator.domain.text import Text
from orchestrator.ports import Json, Request


def fitted(request: Request, profile: Profile) -> tuple[Request, str]:
    """The request to send, and what to tell the person if that lacks a picture.

    The earliest pictures stay, because a service may refuse a conversation whose past has changed.
    """
    room, places = MOST_PICTURES if profile.pictures else 0, count()
    if len(pictures_in(request.messages)) <= room:
        return request, ""

    def swap(picture: Json) -> Json:
        if (place := next(places)) < room:
            return picture
        why = phrase("too_many_pictures" if room else "no_pictures")
        return {"type": "text", "text": why if place == room else phrase("picture_left_out")}

    notice = (
        Text("A conversation holds at most {count} pictures. Going on without the rest.", count=room)
        if room
        else Text("{model} takes no pictures here. Going on without: describe what matters.", model=request.model)
    )
    return replace(request, messages=swapped(request.messages, swap)), notice
