"""A figure with a slider, as a test works it."""

import json

# In one step: each of Playwright's own assertions would search the whole page again.
SHOWS = """([figure, file, setting]) => {
    const [image, input, output] = ["img", "input", "output"].map(
        name => figure.querySelector(name)
    );
    return image.currentSrc === new URL(file, image.src).href
        && output.textContent.endsWith(setting)
        && input.getAttribute("aria-valuetext")?.endsWith(setting);
}"""
LAYOUT = """figure => [figure, figure.querySelector("input")].map(
    part => part.getBoundingClientRect().toJSON()
)"""


class Slider:
    def __init__(self, figure):
        self.figure, self._element = figure, figure.element_handle()
        self.input = figure.locator("input")
        self.frames = json.loads(figure.locator(".slider").get_attribute("data-frames"))
        self.input.evaluate("input => input.scrollIntoView({block: 'center'})")

    @classmethod
    def all_on(cls, page):
        return map(cls, page.locator("figure:has(.slider)").all())

    def point(self, share):
        box = self.input.bounding_box()
        x = box["x"] + 8 + share * (box["width"] - 16)
        return {"x": x, "y": box["y"] + box["height"] / 2}

    def layout(self):
        return self._element.evaluate(LAYOUT)

    def expect_frame(self, index):
        file, value = self.frames[index]
        wanted = [self._element, file, f" = {value}"]
        self.figure.page.wait_for_function(SHOWS, arg=wanted)
