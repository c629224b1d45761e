"""Plans work that is too big and too foggy for one conversation with a model."""

__version__ = "0.2.0"
