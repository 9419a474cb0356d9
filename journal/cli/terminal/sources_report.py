"""What `journal sources` prints."""

from journal.admin.source_list import Listing, Origin, ReadSource, UnreadPlace, argument_for
from journal.agents import registry
from journal.cli.terminal import output
from journal.cli.terminal.output import Style, styled
from journal.formatting import display
from journal.text import count

_ORIGINS = {
    Origin.DEFAULT: "the default",
    Origin.CONFIG: "from the config file",
    Origin.ADDED: "added",
}


def print_listing(listing: Listing) -> None:
    output.write(styled("Sources", Style.BOLD))
    for source in listing.sources:
        agent = "" if source.agent == registry.DEFAULT else f"{registry.title_of(source.agent)}, "
        _print_heading(source.path, agent + _ORIGINS[source.origin])
        on_disk = _on_disk(source) if source.exists else styled("Missing", Style.YELLOW)
        output.write(f"    {on_disk}; {count(source.sessions, 'session')} in the journal")
        for path, reason in source.unreadable.items():
            output.write(styled(f"    Cannot read {path}: {reason}", Style.RED))
    if listing.noticed:
        output.write(f"\n{styled('Noticed, but not read', Style.BOLD)}")
        for place in listing.noticed:
            _print_heading(place.path, place.description)
            output.write(f"    {_on_disk(place)}")
        output.note("\nTo read one from now on, run `journal sources add PATH`.")
        if names := [one.agent for one in listing.noticed if argument_for(one) == one.agent]:
            output.note(f"An agent's name will do, as in `add {names[0]}`. `add --all` takes each.")


def _print_heading(path: str, what: str) -> None:
    output.write(f"  {styled(path, Style.CYAN)}  {styled(f'({what})', Style.DIM)}")


def _on_disk(place: ReadSource | UnreadPlace) -> str:
    changed = f", last changed {display.local_time(place.last_change)}" if place.last_change else ""
    return f"{count(place.transcripts, 'transcript')}{changed}"
