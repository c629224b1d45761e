"""The spec, cut into build tickets."""
