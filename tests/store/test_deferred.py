import subprocess
import sys


def test_the_remote_client_is_imported_only_for_a_program_that_uses_it():
    program = """
import sys
import hare_cli.store.table
assert "lance_namespace_urllib3_client.api" not in sys.modules
from lance_namespace_urllib3_client import TableApi
print(TableApi.__name__)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "TableApi\n"
