"""Cards, answers, slash commands, confirming and amending."""
