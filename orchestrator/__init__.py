"""Plans work that is too big and too foggy for one conversation with a model."""
