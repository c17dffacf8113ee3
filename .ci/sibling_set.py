"""Usage: sibling_set.py FAMILY CHILDREN OUT

Makes a labelled set of a family with two more children in it: the two who are seen most often in
CHILDREN. The second is rare, with two photos. None of them shares a photo with another.
"""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path


def main() -> None:
    family, children, out = map(Path, sys.argv[1:])
    truth = json.loads((family / "truth.json").read_text())
    shutil.copytree(family / "media", out / "media", copy_function=shutil.copyfile)
    (out / "media").chmod(0o700)
    labels = json.loads((children / "truth.json").read_text())["files"]
    (common, count), (rare, _) = Counter(labels.values()).most_common(2)
    for child, photos in (common, count), (rare, 2):
        for name in sorted(name for name in labels if labels[name] == child)[:photos]:
            shutil.copyfile(children / "media" / name, out / "media" / name)
            truth["files"][name] = f"sibling {child}"
    (out / "truth.json").write_text(json.dumps(truth))


if __name__ == "__main__":
    main()
