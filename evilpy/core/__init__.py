"""The core library: each feature is a Python module of builtins, a Ruby file of the same name, or both."""
