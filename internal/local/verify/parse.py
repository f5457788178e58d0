"""Parse standard input as Python, without running it, and print the first fault as JSON."""

import ast
import json
import sys

fault: "dict[str, object]" = {}
try:
    ast.parse(sys.stdin.buffer.read().decode("utf-8", "replace"))
except SyntaxError as error:
    fault = {"line": error.lineno, "message": error.msg, "minor": sys.version_info[1]}
json.dump(fault, sys.stdout)
