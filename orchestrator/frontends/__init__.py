"""What the person sees. A front end draws events and answers cards."""
