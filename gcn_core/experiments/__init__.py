"""Questions that take many runs. Each proposes trials and reads their results."""
