"""The tasks whose answer is a list: missing links, facts, and items for users."""
