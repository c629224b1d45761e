"""The method's rules: values in, values out, no I/O."""
