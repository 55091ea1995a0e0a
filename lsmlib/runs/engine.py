"""Our own chapters' notebooks, executed in this process, which has the libraries loaded."""

import atexit
import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_output
from traitlets.config import Config

from lsmlib.core.command import progress
from lsmlib.runs.parameters import parameter_cell


def execute_notebook(path: Path, parameters: dict[str, Any]) -> NotebookNode:
    """Return the executed notebook. What a cell raises is raised here."""
    notebook = nbformat.read(path, 4)
    tagged = ["parameters" in cell.metadata.get("tags", []) for cell in notebook.cells]
    given = new_code_cell(parameter_cell(parameters), metadata={"tags": ["injected-parameters"]})
    notebook.cells.insert(tagged.index(True) + 1 if any(tagged) else 0, given)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    with _shell() as shell:
        for count, cell in enumerate(progress(cells, "step", len(cells)), 1):
            cell.execution_count, shell.outputs = count, cell.outputs
            with redirect_stdout(_Stream(cell, "stdout")), redirect_stderr(_Stream(cell, "stderr")):
                shell.run_cell(cell.source, store_history=True).raise_error()
    # A figure that was drawn meanwhile stands as the function that waits for it.
    for data in (output.get("data", {}) for cell in cells for output in cell.outputs):
        data.update({kind: value() for kind, value in data.items() if callable(value)})
    return notebook


class _Stream(io.TextIOBase):
    """Keeps what a cell prints, but for progress bars."""

    def __init__(self, cell: NotebookNode, name: str) -> None:
        self.outputs, self.name = cell.outputs, name

    def write(self, text: str) -> int:
        if text and not text.startswith("\r"):
            if not self.outputs or self.outputs[-1].get("name") != self.name:
                self.outputs.append(new_output("stream", name=self.name))
            self.outputs[-1].text += text
        return len(text)


class _Displays(DisplayPublisher):
    def publish(self, data: Any, metadata: Any = None, *_: Any, **__: Any) -> None:
        self.shell.show(data, metadata)


class _Results(DisplayHook):
    shell: Any

    def write_output_prompt(self) -> None:
        """Write none."""

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.show(format_dict, md_dict)


class _Shell(InteractiveShell):
    outputs: list[NotebookNode]

    def show(self, data: dict[str, Any], metadata: dict[str, Any] | None) -> None:
        output = NotebookNode(output_type="display_data", metadata=NotebookNode(metadata or {}))
        output.data = NotebookNode(data)
        self.outputs.append(output)

    def showtraceback(self, *_: Any, **__: Any) -> None:
        """Whoever runs the notebook reports its error."""


@contextmanager
def _shell() -> Iterator[_Shell]:
    """Lend a shell that reads and leaves nothing in the user's home."""
    config = Config({"HistoryManager": {"enabled": False}})
    with tempfile.TemporaryDirectory() as home:
        kinds = {"display_pub_class": _Displays, "displayhook_class": _Results}
        shell = _Shell.instance(config=config, ipython_dir=home, **kinds)
        try:
            yield shell
        finally:
            shell.user_ns.clear()
            shell.cleanup()
            atexit.unregister(shell.atexit_operations)
            _Shell.clear_instance()
