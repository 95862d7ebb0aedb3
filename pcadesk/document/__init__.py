"""The frozen values of the application, and the pure functions from one to another. No I/O."""
