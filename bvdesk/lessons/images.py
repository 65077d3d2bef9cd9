"""The pictures that a lesson carries. They are kept in Base64, so that they go wherever the lesson goes."""

import io
from base64 import b64decode
from collections.abc import Mapping
from functools import lru_cache

from bvdesk.errors import InputError

MAX_IMAGE_BYTES = 10_000_000  # of all a lesson's images
MAX_PIXELS = 40_000_000
ENDINGS = (".png", ".jpg", ".jpeg")


def checked_images(images: object) -> dict[str, str]:
    if not isinstance(images, Mapping) or not all(isinstance(one, str) for one in images.values()):
        raise InputError("must be a table of names and their content in Base64.")
    if sum(map(len, images.values())) > 1.4 * MAX_IMAGE_BYTES:
        raise InputError(f"can hold up to {MAX_IMAGE_BYTES / 1e6:.0f} MB of pictures.")
    checked = {}
    for name, encoded in images.items():
        try:
            checked[str(name)] = checked_image(encoded)
        except InputError as error:
            raise error.inside(str(name)) from None
    return checked


@lru_cache(maxsize=64)  # the editor checks its lesson after every key
def checked_image(encoded: str) -> str:
    """Without the line breaks. Only the picture's header is read."""
    from PIL import Image

    encoded = "".join(encoded.split())
    try:
        content = b64decode(encoded, validate=True)
        with Image.open(io.BytesIO(content), formats=("PNG", "JPEG")) as image:
            pixels = image.width * image.height
            image.verify()
    except Image.DecompressionBombError:
        pixels = MAX_PIXELS + 1
    except (ValueError, OSError, SyntaxError):
        raise InputError("is not a whole PNG or JPEG picture.") from None
    if pixels > MAX_PIXELS:
        raise InputError(f"has more than {MAX_PIXELS / 1e6:.0f} million pixels. Scale it down.")
    return encoded


def image_html(encoded: str, width: int) -> str:
    kind = "jpeg" if encoded.startswith("/9j/") else "png"
    return f'<img alt="The lesson\'s picture" width="{width}" src="data:image/{kind};base64,{encoded}">'
