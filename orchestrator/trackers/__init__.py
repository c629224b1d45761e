"""The places where a map can live."""
