"""What a user may choose: the settings of a run, presets, a layer, and how the app is served."""
