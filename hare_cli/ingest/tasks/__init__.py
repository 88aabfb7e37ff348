"""The kinds of pending task. Each has a module here, and a line in `HANDLERS`."""

from typing import Any

from hare_cli.store.record import FileRecord

from .handler import BULK, LAST, URGENT, Priority, TaskHandler
from .names import NameHandler
from .ocr import OcrHandler
from .passages import PassageHandler

# A queue runs the handlers that have its priority, in this order.
HANDLERS: dict[type[TaskHandler[Any, Any]], tuple[Priority, ...]] = {
    NameHandler: (URGENT, BULK),
    PassageHandler: (URGENT, BULK),
    OcrHandler: (LAST,),
}


def with_new_tasks(record: FileRecord) -> FileRecord:
    """Add whatever tasks the handlers want for a file that has just been read."""
    for handler in HANDLERS:
        task = handler.task_for(record)
        if task:
            record = record.with_task(task)
    return record
