"""The kinds of pending task. Each has a module here, and a line in `HANDLERS`."""

from typing import Any

from .handler import BULK, HEARING, LOOKING, SCANNING, URGENT, Priority, TaskHandler
from .hearing import HearingHandler
from .looking import LookingHandler
from .names import NameHandler
from .ocr import OcrHandler
from .passages import PassageHandler

# A queue runs the handlers that have its priority, in this order.
HANDLERS: dict[type[TaskHandler[Any, Any]], tuple[Priority, ...]] = {
    NameHandler: (URGENT, BULK),
    PassageHandler: (URGENT, BULK),
    OcrHandler: (SCANNING,),
    LookingHandler: (LOOKING,),
    HearingHandler: (HEARING,),
}
