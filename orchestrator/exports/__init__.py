"""The ways out of a map, each in a folder of its own."""
