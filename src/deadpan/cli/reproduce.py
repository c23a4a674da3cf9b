import typer

from deadpan.cli import reproduce_dmmd, reproduce_mustard

app = typer.Typer(no_args_is_help=True, help="Rerun a paper's tables, beside its own figures.")
app.command("mustard")(reproduce_mustard.command)
app.command("dmmd")(reproduce_dmmd.command)
