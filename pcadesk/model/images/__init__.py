"""The state of the Images tab: source → PCA → what is looked at → diagnostics and exports."""
