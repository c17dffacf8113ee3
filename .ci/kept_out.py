"""Usage: kept_out.py < RECORDS

For sets of ordinary photos. Fails if scene labels keep 1 in 200 or more out of keepsakes.
"""

import json
import sys

LABELS = {"bath", "document", "receipt", "screenshot"}

scenes = [{scene["label"] for scene in json.loads(line)["scenes"]} for line in sys.stdin]
kept_out = sum(bool(labels & LABELS) for labels in scenes)
print(f"kept out of keepsakes: {kept_out} of {len(scenes)}")
sys.exit(200 * kept_out >= len(scenes))
