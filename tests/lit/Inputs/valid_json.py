"""Copies standard input to standard output, unless it is not one JSON value."""

import json
import sys

text = sys.stdin.buffer.read()
json.loads(text)
sys.stdout.buffer.write(text)
