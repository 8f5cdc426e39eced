"""The entry point of `corpuskit` and `python -m corpuskit`."""


def main() -> None:
    """Set the signal handlers first, because importing the CLI takes most of the startup time."""
    try:
        from corpuskit.runtime.interrupts import exit_on_interrupt

        exit_on_interrupt()
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    from corpuskit import cli

    cli.main()


if __name__ == "__main__":
    main()
