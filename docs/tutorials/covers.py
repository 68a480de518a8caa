"""Build the site, and save each tutorial's figure tagged ``cover`` beside it: ``python docs/tutorials/covers.py``."""

import base64
import io
import subprocess
import sys
from pathlib import Path

import nbformat
from PIL import Image

TUTORIALS = Path(__file__).resolve().parent
BUILD = TUTORIALS.parents[1] / "build"

subprocess.run([sys.executable, "-m", "sphinx", "-W", "-E", "-q", TUTORIALS.parent, BUILD / "manual"], check=True)
for page in TUTORIALS.glob("*.md"):
    notebook = nbformat.read(BUILD / "jupyter_execute" / "tutorials" / f"{page.stem}.ipynb", as_version=4)
    cell = next(cell for cell in notebook.cells if "cover" in cell.metadata.get("tags", []))
    png = base64.b64decode(cell.outputs[-1].data["image/png"])
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(128, Image.Quantize.MAXCOVERAGE).save(page.with_suffix(".png"), optimize=True)
