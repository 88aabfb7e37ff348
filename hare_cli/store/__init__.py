"""What an index keeps on disk. Nothing outside this folder knows LanceDB."""

import os

# LanceDB reads these once, as it is imported or first used, and has no other way to set them.
os.environ.setdefault("LANCEDB_LOG", "off")  # Its advice would land among our messages.
os.environ.setdefault("LANCE_FTS_PARTITION_SIZE", "32")  # megabytes of memory for building part of the text index

from .deferred import defer_package

# This client for remote catalogues would take half the time of importing LanceDB, which needs only its data classes.
defer_package("lance_namespace_urllib3_client")
