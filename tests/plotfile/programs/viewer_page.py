"""A browser that knows the viewer: where its plot is, what it reads out, and what is on the screen."""
import re

import numpy
from browser import Browser
from PIL import Image
from plotfiles import command

NAN, INF = (255, 0, 255), (255, 0x40, 0)


def numbered(level, variable, cell):
    """A value that says where it was written."""
    return 1e9 * level + sum(index * 1000**axis for axis, index in enumerate(cell)) + variable / 8 + 1 / 3


def write_fab(path, values):
    """VALUES has x as its last axis."""
    corners = [[0] * values.ndim, [n - 1 for n in values.shape[::-1]], [0] * values.ndim]
    box = " ".join(f"({','.join(map(str, corner))})" for corner in corners)
    with open(path, "wb") as file:
        file.write(f"FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1)))({box}) 1\n".encode())
        file.write(values.astype("<f8").tobytes())


class Viewer(Browser):
    pages = 0

    def render(self, *words):
        """Open a new page of these arguments. Returns what the command said."""
        self.pages += 1
        self.page = f"page{self.pages}.html"
        said = command("render-plotfile", *words, "-o", self.page).stderr
        self.open(self.page)
        self.settle()
        return said

    def seen_text(self, selector="body"):
        return self.evaluate(f"document.querySelector('{selector}').innerText")

    def spot(self, across, up):
        """The point of the screen that is these shares of the way across and up the plot."""
        return self.evaluate(f"""{{ const box = canvas.getBoundingClientRect(), view = shown.view;
            [Math.round(box.x) + view.left + {across} * view.size[0],
             Math.round(box.y) + view.top + {1 - up} * view.size[1]] }}""")

    def reading(self):
        """The level, the index and the value in the readout."""
        assert self.box("#tip")["height"] > 0, "nothing is read out"
        level, *index = map(int, re.findall(r"-?\d+", self.text("tip-cell")))
        return level, index, float(self.text("tip-value"))

    def hover_at(self, x, y):
        self.mouse("mouseMoved", x, y)
        return self.reading()

    def hover(self, across, up):
        return self.hover_at(*self.spot(across, up))

    def plot_pixels(self):
        """From a screenshot, with one for each CSS pixel, and the place of the first."""
        self.screenshot("screen.png")
        image = Image.open("screen.png").convert("RGB")
        density = self.evaluate("devicePixelRatio")
        (left, top), (right, bottom) = (map(round, self.spot(*corner)) for corner in ((0, 1), (1, 0)))
        return numpy.array(image)[::density, ::density][top:bottom, left:right], (left, top)

    def places_of(self, colour):
        """Every point of the screen at which the plot has this colour."""
        pixels, (left, top) = self.plot_pixels()
        return [(int(x) + left, int(y) + top) for y, x in zip(*numpy.nonzero((pixels == colour).all(axis=2)))]
