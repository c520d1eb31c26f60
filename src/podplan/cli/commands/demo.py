"""`podplan demo`."""

from contextlib import chdir

import click

from podplan.cli.demos import DEMOS
from podplan.cli.options import output_option


@click.command("demo")
@click.argument("name", required=False, type=click.Choice(tuple(DEMOS)), metavar="[NAME]")
@output_option
@click.pass_context
def command(context: click.Context, name: str | None, output: str) -> int:
    """A bundled case from symptom to verified fix, with no cluster.

    Without a name: the first, and a list of the others.
    """
    from podplan.cli.shell import new_page, write

    first, *others = DEMOS.values()
    demo, page, is_text = DEMOS[name] if name else first, new_page(output), output in ("text", "wide")
    if is_text:
        page.line((f"# {demo.story}", "dim"))
        page.line((f"$ podplan {demo.command}", "cyan"))
        write(page.take().encode())
    # From inside its folder, the files go by their short names.
    with chdir(demo.folder):
        context.find_root().command.main([*demo.command.split(), "-o", output], "podplan", standalone_mode=False)
    if is_text and not name:
        page.heading("More")
        page.table([[(f"podplan demo {each.name}", "cyan"), each.story] for each in others])
        write(page.take().encode())
    return 0
