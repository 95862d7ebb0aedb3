"""The state of the Images tab: source → PCA → what is looked at → frames and diagnostics."""
