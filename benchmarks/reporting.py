"""Printing a figure beside its target."""


def report(name: str, figure: str, target: str = "", is_met: bool = True) -> None:
    verdict = f"{'met' if is_met else 'MISSED':<8}{target}" if target else ""
    print(f"  {name:<44}{figure:<30} {verdict}".rstrip(), flush=True)
