"""A figure that keeps its look after it is handed to the user. Importing this module loads Matplotlib."""

from io import BytesIO
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure


class StyledFigure(Figure):
    """Matplotlib reads some settings only as it draws or saves, among them whether to embed fonts."""

    style: dict[Any, Any]

    def draw(self, renderer: Any) -> None:
        with rc_context(self.style):
            super().draw(renderer)

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with rc_context(self.style):
            super().savefig(*arguments, **keywords)

    def _repr_png_(self) -> bytes:
        """Jupyter shows other figures only once pyplot is in use."""
        image = BytesIO()
        self.savefig(image, format="png", dpi=130)
        return image.getvalue()
