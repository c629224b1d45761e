"""A design ticket: outline, try, write, review, settle, make readable."""
