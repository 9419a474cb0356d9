"""`journal cron`"""

from typing import Annotated

from journal.admin import cron, cron_sources
from journal.cli import exit_status, for_typer, options
from journal.cli.terminal import output
from journal.config import Config

command = for_typer.group("Run `journal ingest` on a schedule.")


@command.command()
@for_typer.with_shared
def install(
    config: Config,
    every: Annotated[
        str, options.option(metavar="TIME", help="How often: 5m, 15m, 2h or 1d.")
    ] = "15m",
) -> int:
    """Add journal's line to your crontab, or bring it up to date."""
    minutes = cron.minutes(every)
    if not cron.is_available():
        advice, text = cron.equivalent(config, minutes)
        output.caution(f"There is no crontab here, so nothing was installed. {advice}")
        output.write(text)
        return exit_status.INCOMPLETE
    line = cron.line(config, minutes)
    handovers = [cron_sources.keep(config, earlier) for earlier in cron.all_installed()]
    cron.install(line)
    for path in (path for handover in handovers for path in handover.kept):
        output.caution(
            f"The earlier line read {path}, so that is now an added source. "
            "`journal sources remove` takes it out."
        )
    for warning in filter(None, (handover.warning for handover in handovers)):
        output.warning(warning)
    output.note("Your crontab now has this line:")
    output.write(line)
    return exit_status.OK


@command.command()
@for_typer.with_shared
def remove(config: Config) -> None:
    """Remove journal's line from your crontab."""
    if cron.remove():
        output.note("Removed journal's line from your crontab.")
    else:
        output.note("It was not installed.")


@command.command()
@for_typer.with_shared
def status(config: Config, as_json: options.Json = False) -> None:
    """Show journal's line in your crontab."""
    line = cron.installed()
    if as_json:
        output.write_json({"installed": line is not None, "line": line})
    else:
        output.write(f"Installed: {line}" if line else "Not installed. Run `journal cron install`.")
