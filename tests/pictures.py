"""Pictures of one colour, by which a test knows them again."""

import base64
import io

from PIL import Image, ImageColor

from orchestrator.domain.pictures import image_block, pictures_in

NAMES = {ImageColor.getrgb(name): name for name in ("red", "blue", "white")}


def picture(colour):
    Image.new("RGB", (40, 30), colour).save(saved := io.BytesIO(), "png")
    return [
        {"type": "text", "text": "A picture:"},
        image_block("image/png", base64.b64encode(saved.getvalue()).decode()),
    ]


def opened(blocks):
    return [Image.open(io.BytesIO(base64.b64decode(block["source"]["data"]))) for block in pictures_in(blocks)]


def colours(request):
    return [NAMES[found.convert("RGB").getpixel((0, 0))] for found in opened(request["messages"])]
