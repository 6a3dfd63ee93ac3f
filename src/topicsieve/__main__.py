"""``python -m topicsieve``."""

from topicsieve.cli import main

if __name__ == "__main__":
    main()
