import gc


def main() -> None:
    # Imports and rows make many objects and few cycles; frequent collections would only rescan them.
    gc.set_threshold(200_000)
    from wordmover import cli

    try:
        cli.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
