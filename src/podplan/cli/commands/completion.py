"""`podplan completion`."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish")))
@click.pass_context
def command(context: click.Context, shell: str) -> int:
    """Print the shell completion script.

    For example, in ~/.bashrc: source <(podplan completion bash)
    """
    root, completer = context.find_root(), get_completion_class(shell)
    assert completer is not None and root.info_name is not None
    variable = f"_{root.info_name}_COMPLETE".replace("-", "_").upper()
    click.echo(completer(root.command, {}, root.info_name, variable).source())
    return 0
