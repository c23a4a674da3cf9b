"""What every screen must pass, on a phone and a laptop, light and dark."""

import os
import sys
from itertools import product
from pathlib import Path

import pytest

AXE = Path(sys.prefix, "node_modules", "axe-core", "axe.min.js")
FAULTS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  const wide = [document.documentElement, ...document.querySelectorAll(".card")]
    .filter((each) => each.scrollWidth > each.clientWidth);
  return [
    ...violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
    ...wide.map((each) => `too wide: ${each.cloneNode().outerHTML}`),
  ];
}"""


def check_screen(page, name):
    """With DEADPAN_TEST_PICTURES set to a folder, each look is saved there too."""
    if not AXE.exists():
        pytest.skip("no axe-core; scripts/test installs it where there is npm")
    page.evaluate(AXE.read_text(encoding="utf-8"))
    for width, scheme in product((390, 1280), ("light", "dark")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        if folder := os.environ.get("DEADPAN_TEST_PICTURES"):
            page.screenshot(path=Path(folder, f"{name}-{width}-{scheme}.png"), full_page=True)
        assert not (faults := page.evaluate(FAULTS)), (width, scheme, faults)
